"""Removing from a member's PDF the content of other members that was copied along with its pages."""

from collections.abc import Iterator

import pikepdf
from pikepdf import Array, Dictionary, Name, Object

# qpdf prunes only fonts and XObjects. These can hold images and whole pages too.
_OTHER_RESOURCES = ("/Pattern", "/Shading", "/ExtGState", "/Properties")


def isolate(member: pikepdf.Pdf) -> None:
    """Remove, in place, everything in a PDF of copied pages that belongs to pages which were not copied.

    Copying a page also copies what it shares with other pages. This removes unused resources, article threads, editors'
    private data, links to absent pages, and other pages' comments and form fields.
    """
    if any(map(_may_hold_other_pages, member.pages)):
        member.remove_unreferenced_resources()
    own_annotations = {annotation.objgen for page in member.pages for annotation in _annotations(page)}
    for page in member.pages:
        for key in ("/B", "/PieceInfo"):  # Article threads and an editor's private data span several pages.
            if key in page.obj:
                del page.obj[key]
        _prune_resources(page)
        if "/Annots" in page.obj:
            page.obj.Annots = Array([a for a in _annotations(page) if not _is_dangling_link(a, member)])
        for annotation in _annotations(page):
            for key in ("/IRT", "/Popup"):
                if isinstance(other := annotation.get(key), Dictionary) and other.objgen not in own_annotations:
                    del annotation[key]
    form = member.Root.get("/AcroForm")
    if isinstance(form, Dictionary) and isinstance(form.get("/Fields"), Array):
        form.Fields = Array(
            [field for field in _items(form.Fields) if _keep_own_widgets(field, own_annotations, set())]
        )


def _may_hold_other_pages(page: pikepdf.Page) -> bool:
    """Return whether a page's fonts or XObjects could hold content from another page.

    A font that is only named, and not embedded, cannot. This check avoids parsing the page to find unused resources.
    """
    resources = page.obj.get("/Resources")
    if not isinstance(resources, Dictionary) or not isinstance(fonts := resources.get("/Font"), Dictionary):
        return True
    return bool(resources.get("/XObject")) or not all(map(_is_only_named, fonts.values()))


def _is_only_named(font: Object) -> bool:
    return isinstance(font, Dictionary) and set(font.keys()) <= {"/Type", "/Subtype", "/Name", "/BaseFont", "/Encoding"}


def _items(array: Object | None) -> Iterator[Dictionary]:
    if isinstance(array, Array):
        yield from (item for item in array.as_list() if isinstance(item, Dictionary))


def _annotations(page: pikepdf.Page) -> Iterator[Dictionary]:
    return _items(page.obj.get("/Annots"))


def _is_dangling_link(annotation: Dictionary, member: pikepdf.Pdf) -> bool:
    """Return whether an annotation is a link to a page that was not copied."""
    action = annotation.get("/A")
    is_goto = isinstance(action, Dictionary) and action.get("/S") == Name.GoTo
    target = action.get("/D") if is_goto and action is not None else annotation.get("/Dest")
    if annotation.get("/Subtype") != Name.Link or target is None:
        return False
    if isinstance(target, Array):
        return len(target) == 0 or not isinstance(target[0], Dictionary)
    if isinstance(target, Name):
        return target not in member.Root.get("/Dests", Dictionary())
    names = member.Root.get("/Names", Dictionary()).get("/Dests")
    return names is None or str(target) not in pikepdf.NameTree(names)


def _prune_resources(page: pikepdf.Page) -> None:
    """Remove the resources that the page does not use, for the kinds that qpdf does not prune."""
    resources = page.obj.get("/Resources")
    if not isinstance(resources, Dictionary):
        return
    # A single plain graphics state is on nearly every page, and holds nothing worth parsing the page for.
    kinds = [
        kind
        for kind in _OTHER_RESOURCES
        if isinstance(entries := resources.get(kind), Dictionary) and _may_hold_content(kind, entries)
    ]
    forms = resources.get("/XObject", Dictionary()).values()
    if not kinds or any(
        f.get("/Subtype") == Name.Form and "/Resources" not in f for f in forms if isinstance(f, pikepdf.Stream)
    ):
        return  # A form with no resources uses the page's, so the page's content does not name all that are in use.
    try:
        instructions = pikepdf.parse_content_stream(page, "scn SCN sh gs BDC DP")
    except pikepdf.PdfError:
        return
    used = {
        str(operand) for instruction in instructions for operand in instruction.operands if isinstance(operand, Name)
    }
    page.obj.Resources = resources = Dictionary(dict(resources.items()))
    for kind in kinds:
        resources[kind] = Dictionary({name: value for name, value in resources[kind].items() if name in used})


def _may_hold_content(kind: str, entries: Dictionary) -> bool:
    if kind == "/ExtGState":
        return any(
            isinstance(state, Dictionary) and isinstance(state.get("/SMask"), Dictionary) for state in entries.values()
        )
    return bool(entries.keys())


def _keep_own_widgets(
    field: Dictionary, own_annotations: set[tuple[int, int]], ancestors: set[tuple[int, int]]
) -> bool:
    """Remove a form field's widgets that are on other pages, and return whether any widget remains.

    Copying a field also copies all its siblings and their values. `ancestors` guards against cycles.
    """
    if "/Kids" not in field or field.objgen in ancestors:
        return field.objgen in own_annotations
    field.Kids = Array(
        [kid for kid in _items(field.Kids) if _keep_own_widgets(kid, own_annotations, ancestors | {field.objgen})]
    )
    return len(field.Kids) > 0
