"""Warning of the files that are embedded in a PDF, which are not read."""

from collections.abc import Iterator

import pikepdf
from pikepdf import Array, Dictionary, Object, Stream, String

from paperbook.domain.text import one_line, shorten

MAX_NAME_LENGTH = 80
_MAX_NAMES = 10


def warnings(pdf: pikepdf.Pdf, *, is_portfolio: bool = False) -> list[str]:
    """Return a warning that names a PDF's embedded files, if it has any. A portfolio's own parts do not count."""
    listed = dict(_files(_listed(pdf)))
    found = listed | {content: name for content, name in _files(_attached(pdf)) if content not in listed}
    names = [name for content, name in found.items() if not (is_portfolio and content in listed)]
    if not names:
        return []
    shown = ", ".join(f"“{shorten(name, MAX_NAME_LENGTH)}”" for name in names[:_MAX_NAMES])
    if len(names) == 1:
        return [f"An embedded file was not read: {shown}. Save it from a PDF viewer, and add it separately."]
    shown += f" and {len(names) - _MAX_NAMES:,} more" if len(names) > _MAX_NAMES else ""
    return [
        f"{len(names):,} embedded files were not read: {shown}. Save them from a PDF viewer, and add them separately."
    ]


def _files(specifications: Iterator[tuple[Object | None, Object | None]]) -> Iterator[tuple[tuple[int, int], str]]:
    """Yield the object number of each file's content, and its name. Each specification comes with a fallback name."""
    for specification, fallback in specifications:
        if isinstance(specification, Dictionary) and isinstance(versions := specification.get("/EF"), Dictionary):
            names = (specification.get("/UF"), specification.get("/F"), fallback)
            name = next(filter(None, (_text(name) for name in names if isinstance(name, String))), "Unnamed file")
            if contents := [content.objgen for content in versions.values() if isinstance(content, Stream)]:
                yield min(contents), name


def _text(string: String) -> str:
    try:
        return one_line(str(string))
    except UnicodeDecodeError:
        return one_line(bytes(string).decode(errors="replace"))


def _listed(pdf: pikepdf.Pdf) -> Iterator[tuple[Object | None, Object | None]]:
    """Yield the entries of the document's tree of embedded files. pikepdf's reader would refuse a damaged tree."""
    names = pdf.Root.get("/Names")
    nodes, seen = [names.get("/EmbeddedFiles")] if isinstance(names, Dictionary) else [], set()
    while nodes:
        if isinstance(node := nodes.pop(), Dictionary) and not (node.is_indirect and node.objgen in seen):
            seen.add(node.objgen)
            entries = _items(node.get("/Names"))
            yield from zip(entries[1::2], entries[::2], strict=False)
            nodes += reversed(_items(node.get("/Kids")))


def _attached(pdf: pikepdf.Pdf) -> Iterator[tuple[Object | None, Object | None]]:
    """Yield the files of annotations, and those associated with the document, a page or an XObject."""
    for owner in _owners(pdf):
        if isinstance(owner, Dictionary | Stream):
            yield owner.get("/FS"), owner.get("/Contents")
            associated = owner.get("/AF")
            yield associated, None  # It should be an array, but is sometimes a single file.
            yield from ((file, None) for file in _items(associated))


def _owners(pdf: pikepdf.Pdf) -> Iterator[Object]:
    yield pdf.Root
    seen = set()
    for page in pdf.pages:
        yield page.obj
        yield from _items(page.obj.get("/Annots"))
        resources = page.obj.get("/Resources")
        if isinstance(resources, Dictionary) and isinstance(drawn := resources.get("/XObject"), Dictionary):
            shared = drawn.objgen if drawn.is_indirect else resources.objgen if resources.is_indirect else page.objgen
            if shared not in seen:
                seen.add(shared)
                yield from drawn.values()


def _items(array: Object | None) -> list[Object]:
    return list(array.as_list()) if isinstance(array, Array) else []
