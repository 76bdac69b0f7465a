"""Removing from a member what its pages dragged along from the other members."""

from collections.abc import Iterator

import pikepdf
from pikepdf import Array, Dictionary, Name, Object

# qpdf prunes only fonts and XObjects. These can hold images and whole pages too.
_OTHER_RESOURCES = ("/Pattern", "/Shading", "/ExtGState", "/Properties")


def isolate(member: pikepdf.Pdf) -> None:
    if any(map(_may_drag, member.pages)):
        member.remove_unreferenced_resources()
    own = {annotation.objgen for page in member.pages for annotation in _annotations(page)}
    for page in member.pages:
        for key in ("/B", "/PieceInfo"):  # Threads and an editor's private data run across pages.
            if key in page.obj:
                del page.obj[key]
        _prune_resources(page)
        if "/Annots" in page.obj:
            page.obj.Annots = Array([a for a in _annotations(page) if not _leads_away(a, member)])
        for annotation in _annotations(page):
            for key in ("/IRT", "/Popup"):
                if isinstance(other := annotation.get(key), Dictionary) and other.objgen not in own:
                    del annotation[key]
    form = member.Root.get("/AcroForm")
    if isinstance(form, Dictionary) and isinstance(form.get("/Fields"), Array):
        form.Fields = Array([field for field in _items(form.Fields) if _keep_own_widgets(field, own, set())])


def _may_drag(page: pikepdf.Page) -> bool:
    """Fonts that are only named hold nothing of another page, and finding the unused ones means parsing this one."""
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


def _leads_away(annotation: Dictionary, member: pikepdf.Pdf) -> bool:
    """A link to another member's page, which the copy has left pointing at nothing."""
    action = annotation.get("/A")
    goes = isinstance(action, Dictionary) and action.get("/S") == Name.GoTo
    target = action.get("/D") if goes and action is not None else annotation.get("/Dest")
    if annotation.get("/Subtype") != Name.Link or target is None:
        return False
    if isinstance(target, Array):
        return len(target) == 0 or not isinstance(target[0], Dictionary)
    if isinstance(target, Name):
        return target not in member.Root.get("/Dests", Dictionary())
    names = member.Root.get("/Names", Dictionary()).get("/Dests")
    return names is None or str(target) not in pikepdf.NameTree(names)


def _prune_resources(page: pikepdf.Page) -> None:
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
        return  # Such a form draws on the page's resources, so the page's own content does not name all that is used.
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


def _keep_own_widgets(field: Dictionary, own: set[tuple[int, int]], above: set[tuple[int, int]]) -> bool:
    """A form's field comes with all its siblings, and their values. False where none of it is on our pages."""
    if "/Kids" not in field or field.objgen in above:
        return field.objgen in own
    field.Kids = Array([kid for kid in _items(field.Kids) if _keep_own_widgets(kid, own, above | {field.objgen})])
    return len(field.Kids) > 0
