"""The built-in carve: choosing the members' starts with the fitted models, and saying what is doubtful about each."""

from collections.abc import Sequence
from itertools import pairwise

from paperbook.carve.evidence import Evidence
from paperbook.carve.scoring import sequence
from paperbook.carve.scoring.listing import Listing
from paperbook.carve.scoring.outline import starts_from_outline
from paperbook.carve.scoring.sequence import Move
from paperbook.carve.scoring.signs import Option, Signs, is_plain
from paperbook.domain.pages import TextSource
from paperbook.domain.steps import PossibleStart, Start, may_start_on
from paperbook.domain.text import plural
from paperbook.layout import fitted
from paperbook.layout.citations import description_as_title
from paperbook.layout.label_sightings import Seen, in_bookmark
from paperbook.layout.labels import Label, is_first

MAY_BE_A_PART = "it may be part of the document before it"
_MAX_POSSIBLE_STARTS, _SCORED_AT_ONCE = 10, 500
_IN_WORDS = {
    "caption": "a new caption",
    "letter": "the opening of a letter",
    "named heading": "a heading that names a document",
    "index: after the annexures": Seen.INDEX.value,
    "index: no label": Seen.INDEX.value,
    "bookmark of a file": Seen.BOOKMARK.value,
    "bookmark": Seen.BOOKMARK.value,
    "stamp restarts": "a count of pages that restarts",
    "count restarts": "a count of pages that restarts",
    "number restarts": "page numbers that restart",
    "before: true copy": "“true copy” on the page before",
    "before: ends with farewell": "a signature on the page before",
    "size changes": "a change of page size",
    "source changes": "a change between typed and scanned pages",
    "no font is shared": "a change of typeface",
}


def choose_starts(evidence: Evidence, model: fitted.CutModel | None = None) -> list[Start]:
    """Return where each member starts, in page order. An e-bundle's bookmarks decide alone."""
    if outlined := starts_from_outline(evidence):
        return [
            s.model_copy(update={"descriptions": (s.descriptions or {}) | ({"index": s.title} if s.title else {})})
            for s in outlined
        ]
    model, signs = model or fitted.load().cut, Signs(evidence)
    batches = (signs.rows[at : at + _SCORED_AT_ONCE] for at in range(0, len(signs.rows), _SCORED_AT_ONCE))
    scores = [score for batch in batches for score in model.page.scores(batch)]
    path, layers = sequence.decode(sequence.lattice(signs, scores, model.sequence))
    chances = {layer[0][0].page: layer for layer in layers if layer}
    described = descriptions(evidence, [(1, None), *((move.page, move.label) for move in path)])
    ends = [move.page for move in path] + [len(evidence.pages) + 1]
    starts, missing = [], _series_doubts([(move.page, move.label) for move in path if move.label], signs.listing)
    for move, description, (first, end) in zip([None, *path], described, pairwise([1, *ends]), strict=True):
        inside = [(sum(c for _, c in chances[page]), page) for page in range(first + 1, end) if page in chances]
        likely = sorted(page for chance, page in sorted(inside)[-_MAX_POSSIBLE_STARTS:] if chance > model.doubt_above)
        likely = sorted({*likely, *(page for _, page in inside if _fills_a_gap(signs.options[page - 1], path))})
        possible = [
            _possible(signs, max(chances[page], key=lambda one: (bool(one[0].option), one[1]))[0]) for page in likely
        ]
        doubts = [*missing.get(first, ()), *filter(None, [may_start_on(possible), _unread(evidence, first, end)])]
        if move and sum(chance for _, chance in chances[first]) < 1 - model.doubt_above:
            doubts.insert(0, MAY_BE_A_PART)
        starts.append(
            Start(
                first_page=first,
                label=str(move.label) if move and move.label else None,
                title=_title(evidence, move, description) if move else None,
                why=_why(signs, move) if move else "the first page",
                doubt="; ".join(doubts) or None,
                label_doubt=_label_doubt(signs, move, chances[first]) if move else None,
                descriptions=description,
                possible_starts=possible,
            )
        )
    return starts


def descriptions(evidence: Evidence, starts: Sequence[tuple[int, Label | None]]) -> list[dict[str, str]]:
    """Return what the rest of the bundle calls each member, by source. `starts` has their first pages and labels."""
    listing = Listing(evidence, starts[1][0] - 1 if starts[1:] else len(evidence.pages))
    marks = {mark.page: mark for mark in sorted(evidence.bookmarks, key=lambda mark: mark.level)[::-1]}
    found = []
    for page, label in starts:
        described = listing.descriptions(label, page) if page > 1 else {}
        if mark := marks.get(page):
            sighting = in_bookmark(mark)
            if title := description_as_title((sighting.title or "") if sighting else mark.title.removesuffix(".pdf")):
                described["bookmark"] = title
        found.append(described)
    return found


def doubts_of_fact(evidence: Evidence, starts: Sequence[tuple[int, Label | None]]) -> list[list[str]]:
    """Return each member's doubts that hold whoever chose the starts: missing annexures, and unreadable pages."""
    listing = Listing(evidence, starts[1][0] - 1 if starts[1:] else len(evidence.pages))
    missing = _series_doubts([(page, label) for page, label in starts if label], listing)
    spans = pairwise([*(page for page, _ in starts), len(evidence.pages) + 1])
    return [[*missing.get(first, ()), *filter(None, [_unread(evidence, first, end)])] for first, end in spans]


def _title(evidence: Evidence, move: Move, described: dict[str, str]) -> str | None:
    """Return the title to show until a clerk has read the member."""
    on_page = move.option.sighting.title if move.option else evidence[move.page].opening.paper
    return described.get("index") or described.get("citation") or on_page or described.get("bookmark")


def _why(signs: Signs, move: Move) -> str:
    if move.option:
        return move.option.sighting.seen.value
    shown = dict.fromkeys(words for name, words in _IN_WORDS.items() if signs.rows[move.page - 1].get(name))
    return ", ".join(list(shown)[:3]) or "a change in the look of the pages"


def _fills_a_gap(options: list[Option], path: list[Move]) -> bool:
    """Return whether a page is the first with a label that the members' series lacks."""
    for label, sighting, features in options:
        if (
            sighting.sure
            and is_plain(sighting)
            and not (features["label: just seen"] or features["label: seen earlier"])
        ):
            taken = [move.label for move in path if move.label and move.label.series == label.series]
            if any(other.steps_after(label) == 1 for other in taken):
                return not any(other.key == label.key for other in taken)
    return False


def _possible(signs: Signs, move: Move) -> PossibleStart:
    return PossibleStart(page=move.page, label=str(move.label) if move.option else None, why=_why(signs, move))


def _unread(evidence: Evidence, first: int, end: int) -> str | None:
    count = sum(
        page.source in (TextSource.FAILED, TextSource.NO_LANGUAGE) for page in evidence.pages[first - 1 : end - 1]
    )
    return f"another document could start on {plural(count, 'page')} that could not be read" if count else None


def _series_doubts(labelled: list[tuple[int, Label]], listing: Listing) -> dict[int, list[str]]:
    """Return the doubts that come from annexures that seem to be missing, by the first page of the member to check."""
    present = {label.key for _, label in labelled}
    doubts: dict[int, list[str]] = {}
    if labelled and not any(is_first(label) and not label.steps_after(labelled[0][1]) for _, label in labelled):
        doubts[labelled[0][0]] = [f"the series opens with {labelled[0][1]}, so earlier ones are missing"]
    for (_, before), (page, label) in pairwise(labelled):
        steps, skipped = label.steps_after(before), before.between(label)
        if is_first(label) and steps != 1 and not before.steps_after(label):
            if not (listing.mentions(before) or (label.series and before.series)):
                doubts[page] = [f"it begins a new series after {before}, so one of the two may be a document's own"]
        elif steps and steps > 1 and not (skipped and all(other.key in present for other in skipped)):
            doubts[page] = [f"it follows {before}, so there is a gap in the series"]
    for page, label in labelled:
        if label.kin == "Schedule" and label.key not in listing.listed:
            doubts.setdefault(page, []).append("it may be only a schedule of the document before it")
    page, last = labelled[-1] if labelled else (1, None)
    absent = (x for x in listing.expected if x.key not in present)
    if due := next((x for x in absent if (x.steps_after(last) == 1 if last else x.opens_series)), None):
        doubts.setdefault(page, []).append(f"the main document says that {due} is attached, and it was not found")
    return doubts


def _label_doubt(signs: Signs, move: Move, chances: list[tuple[Move, float]]) -> str | None:
    if move.label is None:
        return None
    if move.option is None:
        return "no label was found on it, so this one is inferred from the order of the series"
    agreeing = sum(chance for other, chance in chances if other.label and other.label.key == move.label.key)
    unclear = not move.option.sighting.sure and not signs.listing.mentions(move.label)
    return "the scan of it is unclear" if unclear or agreeing < 0.8 * sum(chance for _, chance in chances) else None
