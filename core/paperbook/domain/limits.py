"""Upper limits on what Paperbook accepts. Each is well above real use."""

MOST_BYTES = 2 * 1024**3
"""The maximum size of an upload."""
MOST_PAGES = 20_000
MOST_MEMBERS = 1000
MOST_RENDERED_PIXELS = 16_000_000
"""A larger page is rendered for OCR at a lower resolution."""
MOST_IMAGE_PIXELS = 250_000_000
"""A page with a larger image is not rendered at all, and is listed as unreadable."""
