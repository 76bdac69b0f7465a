"""Taking a page's own text out of what can be searched and copied, without changing how the page looks.

Invisible text is deleted. Text that is painted, even under an image, stays, in a font that extracts as spaces.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import pikepdf
from pikepdf import Array, Dictionary, Name, Object, Operator, Stream, String

from paperbook.pdf.fonts import base_name, extracting_as_spaces

_MAX_NESTING = 15
_INVISIBLE = 3  # a text rendering mode
_SHOWING = {"Tj", "TJ", "'", '"'}
_POSITIONING = {"BT", "ET", "Td", "TD", "Tm", "T*", "'", '"'}

_Instruction = tuple[list[Any], Operator]


class _State(NamedTuple):
    """The part of the graphics state that matters here. A form inherits it."""

    font: Object | None = None
    mode: object = 0


def discard(pdf: pikepdf.Pdf, page: pikepdf.Page, in_font: Callable[[str], bool]) -> set[str]:
    """Stop a page's text from being extracted, where `in_font` is true for its font's name.

    The page gets its own copy of whatever changes, so other pages are unaffected. Returns the names of the fonts whose
    text still extracts, because they cannot be changed without changing how they look.
    """
    rewriter = _Rewriter(pdf, in_font)
    if rewritten := rewriter.rewrite(page, page.obj.get("/Resources"), _State(), 0):
        page.obj.Contents, page.obj.Resources = pdf.make_stream(rewritten[0]), rewritten[1]
    return rewriter.replace_fonts()


class _Rewriter:
    """Rewrites one page and its forms: call `rewrite`, and then `replace_fonts`."""

    def __init__(self, pdf: pikepdf.Pdf, in_font: Callable[[str], bool]) -> None:
        self._pdf, self._in_font = pdf, in_font
        self._strings: dict[bytes, set[bytes]] = defaultdict(set)
        """The discarded strings that could not be deleted, by their font's `unparse()`."""
        self._font_tables: list[Object] = []
        self._forms: dict[object, Stream | None] = {}

    def rewrite(
        self, owner: pikepdf.Page | Stream, resources: Object | None, state: _State, depth: int
    ) -> tuple[bytes, Object] | None:
        """Return new content and resources for a page or a form, or None if it has no text to discard."""
        try:
            parsed = pikepdf.parse_content_stream(owner)
        except pikepdf.PdfError:
            return None
        instructions: list[_Instruction] = [(list(item.operands), item.operator) for item in parsed]
        fonts, forms = _table(resources, "/Font"), _table(resources, "/XObject")
        saved: list[_State] = []
        discarded: dict[int, _State] = {}
        drawn: dict[str, Object] = {}
        changed = False
        for at, (operands, operator) in enumerate(instructions):
            word, first = operator.unparse().decode("latin-1"), operands[0] if operands else None
            if word == "q":
                saved.append(state)
            elif word == "Q" and saved:
                state = saved.pop()
            elif word == "Tr":
                state = state._replace(mode=first)
            elif word == "Tf" and isinstance(first, Name):
                state = state._replace(font=fonts.get(first))
            elif word in _SHOWING and operands and self._in_font(base_name(state.font)):
                discarded[at] = state
            elif word == "Do" and isinstance(first, Name) and first in forms:
                form = self._form(forms[first], resources, state, depth)
                changed |= form is not None
                # One form may be drawn twice, in different states, so every XObject is named afresh.
                operands[0] = Name(f"/Drawn{len(drawn)}")
                drawn[str(operands[0])] = forms[first] if form is None else form
        if not discarded and not changed:
            return None
        self._delete_invisible(instructions, discarded)
        _remove_replacement_text(instructions, discarded, _table(resources, "/Properties"))
        copy = resources.copy() if isinstance(resources, Dictionary) else Dictionary()
        # A form with no resources of its own, if it is drawn unchanged, still needs the old names.
        borrowed = any(form.get("/Subtype") == Name.Form and "/Resources" not in form for form in _streams(drawn))
        copy.XObject = Dictionary({**(dict(forms.items()) if borrowed else {}), **drawn})
        copy.Font = self._pdf.make_indirect(fonts)
        self._font_tables.append(copy.Font)
        return pikepdf.unparse_content_stream(instructions), copy

    def _form(self, form: Object, inherited: Object | None, state: _State, depth: int) -> Stream | None:
        """Return a copy of an XObject without its discarded text, or None if it has none."""
        if not isinstance(form, Stream) or form.get("/Subtype") != Name.Form or depth >= _MAX_NESTING:
            return None
        key = (form.objgen, state.mode == _INVISIBLE, state.font.unparse() if isinstance(state.font, Object) else None)
        if key not in self._forms:
            self._forms[key] = None  # A form may draw itself.
            if rewritten := self.rewrite(form, form.get("/Resources", inherited), state, depth + 1):
                self._forms[key] = copy = self._pdf.make_stream(rewritten[0])
                for name in set(form.keys()) - {"/Length", "/Filter", "/DecodeParms"}:
                    copy[name] = form[name]
                copy.Resources = rewritten[1]
        return self._forms[key]

    def _delete_invisible(self, instructions: Sequence[_Instruction], discarded: dict[int, _State]) -> None:
        """Empty the discarded strings that are invisible, unless their width places a later string that stays."""
        places_another = False
        for at, (operands, operator) in reversed(list(enumerate(instructions))):
            word, state = operator.unparse().decode("latin-1"), discarded.get(at)
            if state and state.mode == _INVISIBLE and not places_another:
                operands[-1] = Array() if word == "TJ" else String("")
            elif word in _SHOWING:
                places_another = True
                if state and isinstance(state.font, Dictionary):
                    shown = operands[-1].as_list() if isinstance(operands[-1], Array) else operands[-1:]
                    self._strings[state.font.unparse()].update(bytes(s) for s in shown if isinstance(s, String))
            if word in _POSITIONING:
                places_another = False

    def replace_fonts(self) -> set[str]:
        """Make the discarded text that remains extract as spaces. Returns the names of the fonts that do not."""
        replacements: dict[bytes, Object | None] = {}
        unchanged = set()
        for table in self._font_tables:
            for name, font in list(table.items()):
                if isinstance(font, Dictionary) and (key := font.unparse()) in self._strings:
                    if key not in replacements:
                        replacements[key] = extracting_as_spaces(self._pdf, font, self._strings[key])
                    if (replacement := replacements[key]) is None:
                        unchanged.add(base_name(font))
                    else:
                        table[name] = replacement
        return unchanged


def _table(resources: Object | None, kind: str) -> Object:
    """Return a copy of one kind of resources, by name."""
    table = resources.get(kind) if isinstance(resources, Dictionary) else None
    return table.copy() if isinstance(table, Dictionary) else Dictionary()


def _streams(objects: dict[str, Object]) -> list[Stream]:
    return [item for item in objects.values() if isinstance(item, Stream)]


def _remove_replacement_text(instructions: Sequence[_Instruction], discarded: dict[int, _State], named: Object) -> None:
    """Remove `/ActualText` from the marked content around discarded text, since it would be extracted in its place."""
    enclosing: list[list[Any]] = []
    for at, (operands, operator) in enumerate(instructions):
        if operator.unparse() in (b"BMC", b"BDC"):
            enclosing.append(operands)
        elif operator.unparse() == b"EMC" and enclosing:
            enclosing.pop()
        elif at in discarded:
            for mark in (mark for mark in enclosing if len(mark) == 2):
                found = named.get(mark[1]) if isinstance(mark[1], Name) else mark[1]
                if isinstance(found, Dictionary) and "/ActualText" in found:
                    mark[1] = Dictionary(MCID=found.MCID) if "/MCID" in found else Dictionary()
