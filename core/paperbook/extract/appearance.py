"""Measuring how parts of a page look. The page is rendered only when that is first asked."""

from collections.abc import Callable, Collection
from functools import cached_property

import pypdfium2
from PIL import Image, ImageChops, ImageStat

from paperbook.domain.pages import Box
from paperbook.pdf.drawn import set_active
from paperbook.pdf.pictures import has_a_huge_image

_PIXELS = 1200  # along the page's longer side
_MIN_CHANGE, _GRAIN, _BLACK = 12, 20, 70  # out of 255


class Appearance:
    """A page's picture, rotated clockwise by `turns` quarter turns. Boxes are in thousandths of it."""

    def __init__(self, page: pypdfium2.PdfPage, turns: int) -> None:
        self._page, self._turns = page, turns

    def ink(self, box: Box) -> float:
        """Return the fraction of a box that differs from its main shade."""
        part = _crop(self._picture, box)
        counts, paper = part.histogram(), int(ImageStat.Stat(part).median[0])
        return 1 - sum(counts[max(paper - _GRAIN, 0) : paper + _GRAIN + 1]) / (part.width * part.height)

    def blackness(self, box: Box) -> float:
        """Return the fraction of a box that is black."""
        part = _crop(self._picture, box)
        return sum(part.histogram()[:_BLACK]) / (part.width * part.height)

    def has_a_black_bar(self, box: Box) -> bool:
        """Return whether a box is black from top to bottom for at least twice its height."""
        strip = _crop(self._picture, box)
        light_columns = strip.point(lambda grey: grey > _BLACK).getprojection()[0]
        return bytes(max(6, 2 * strip.height)) in bytes(light_columns)

    def marked_by(self, objects: Collection[int]) -> Callable[[Box], bool]:
        """Return a test of whether a box looks different without the objects at these addresses."""
        if self._too_large:
            return lambda _: True
        whole = self._picture
        for item in objects:
            set_active(item, False)
        marks = ImageChops.difference(whole, self._render()).point(lambda change: change >= _MIN_CHANGE)
        for item in objects:
            set_active(item, True)
        return lambda box: _crop(marks, box).getbbox() is not None

    @cached_property
    def _too_large(self) -> bool:
        return has_a_huge_image(self._page)

    @cached_property
    def _picture(self) -> Image.Image:
        """If the page cannot be rendered safely, this is noise, in which nothing seems hidden."""
        return Image.effect_noise((_PIXELS, _PIXELS), 64) if self._too_large else self._render()

    def _render(self) -> Image.Image:
        scale = _PIXELS / max(*self._page.get_size(), 1)
        image: Image.Image = self._page.render(scale=scale, rotation=90 * self._turns, grayscale=True).to_pil()
        return image.convert("L")


def _crop(image: Image.Image, box: Box) -> Image.Image:
    """Return the part of a page's picture that a box covers. It has at least one pixel."""
    left, top = min(box[0], 999) * image.width // 1000, min(box[1], 999) * image.height // 1000
    right, bottom = -(-box[2] * image.width // 1000), -(-box[3] * image.height // 1000)
    return image.crop((left, top, max(right, left + 1), max(bottom, top + 1)))
