"""Removing the descriptions that a PDF's pages store for screen readers, and that no viewer shows."""

import re

import pikepdf
from pikepdf import Array, Dictionary, Name, Stream

_KEYS = frozenset({"/Alt", "/E"})
"""A description, and an abbreviation's meaning. `/ActualText` stays, since it is the text that a search finds."""
_IN_LINE = re.compile(rb"/(?:Alt|E)\b")


def remove(pdf: pikepdf.Pdf) -> bool:
    """Remove the descriptions from every page, XObject and tiling pattern. Returns whether there were any."""
    removed = 0
    for page in pdf.pages:
        content = page.obj.get("/Contents")
        if any(map(_may_have_one, content.as_list() if isinstance(content, Array) else [content])):
            page.contents_coalesce()
            removed += _strip_in_line(page.obj.Contents)
        removed += _strip_named(page.obj.get("/Resources"))
    for item in (item for item in pdf.objects if isinstance(item, Stream)):
        if item.get("/Subtype") in (Name.Form, Name.Image):
            removed += _strip(item.stream_dict)
        if item.get("/Subtype") == Name.Form or "/PatternType" in item:
            removed += _strip_named(item.get("/Resources")) + (_may_have_one(item) and _strip_in_line(item))
    return removed > 0


def _may_have_one(content: object) -> bool:
    try:
        return isinstance(content, Stream) and bool(_IN_LINE.search(content.read_bytes()))
    except pikepdf.PdfError:  # A damaged stream is copied as it is.
        return False


def _strip_in_line(content: pikepdf.Object) -> int:
    instructions = pikepdf.parse_content_stream(content)
    if removed := sum(_strip(operand) for one in instructions for operand in one.operands):
        content.write(pikepdf.unparse_content_stream(instructions))
    return removed


def _strip_named(resources: object) -> int:
    named = resources.get("/Properties") if isinstance(resources, Dictionary) else None
    return sum(_strip(properties) for _, properties in named.items()) if isinstance(named, Dictionary) else 0


def _strip(properties: object) -> int:
    """Remove the descriptions from a property list, and return how many there were."""
    if not isinstance(properties, Dictionary):
        return 0
    for key in (keys := _KEYS & properties.keys()):
        del properties[key]
    return len(keys)
