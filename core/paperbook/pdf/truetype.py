"""Copies glyphs from a font of any format into a new TrueType file, the only format that PDFium embeds validly."""

import io
from collections.abc import Sequence

import uharfbuzz as hb
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.cu2quPen import Cu2QuPen
from fontTools.pens.ttGlyphPen import TTGlyphPen

_TOLERANCE = 0.001  # In ems: how far a quadratic curve may stray from the cubic one that it replaces.


def copy_glyphs(font: hb.Font, name: str, glyphs: Sequence[int]) -> bytes:
    """Return a TrueType file whose glyphs are these, in this order. The same glyphs always produce the same bytes."""
    em, outlines = font.face.upem, {}
    for glyph in glyphs:
        pen = TTGlyphPen(None)
        font.draw_glyph_with_pen(glyph, Cu2QuPen(pen, _TOLERANCE * em))
        outlines[f"glyph{glyph}" if glyph else ".notdef"] = pen.glyph()
    builder = FontBuilder(em)
    builder.updateHead(created=0, modified=0)
    builder.setupGlyphOrder(list(outlines))
    builder.setupCharacterMap({})
    builder.setupGlyf(outlines)
    builder.setupHorizontalMetrics(
        {
            key: (max(0, font.get_glyph_h_advance(glyph)), outline.xMin)
            for glyph, (key, outline) in zip(glyphs, outlines.items(), strict=True)
        }
    )
    extents = font.get_font_extents("ltr")
    builder.setupHorizontalHeader(ascent=extents.ascender, descent=extents.descender)
    builder.setupNameTable({"familyName": name, "styleName": "Regular", "psName": name})
    builder.setupPost(keepGlyphNames=False)
    builder.save(saved := io.BytesIO())
    return saved.getvalue()
