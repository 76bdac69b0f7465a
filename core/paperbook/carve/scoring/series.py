"""Choosing which labels start members, by a beam search over the whole bundle.

A path is one interpretation of the labels so far. At each labelled page, a path treats the label as the start of a
member, as a running label (one repeated on each page), as an annexure nested inside the member, or as noise. The path
with the highest score wins. So a `P-3` inside an annexed petition is distinguished from the bundle's own `P-3` by the
labels that come after it.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from paperbook.carve.scoring import weights as w
from paperbook.carve.scoring.listing import Listing
from paperbook.layout.label_sightings import Seen, Sighting
from paperbook.layout.labels import Label

_BEAM_WIDTH = 24
_LOOK_BACK = 30


class Choice(NamedTuple):
    """A label that a path takes as the start of a member or of a nested annexure."""

    sighting: Sighting
    label: Label
    nested: bool
    """Whether it starts an annexure inside a member, and not a member."""
    before: "Choice | None"
    """The path's previous choice."""


class _Path(NamedTuple):
    """One interpretation of the labels up to some page."""

    score: float
    outer: Choice | None = None
    """The choice that started the current member. None while in the main document."""
    nested: Label | None = None
    """The label of the current nested annexure, if any."""
    last: Choice | None = None
    """The latest choice of either kind."""
    nested_last_page: int = 0
    """The page on which the nested label was last seen."""


def choose_labels(sightings: Mapping[int, Sequence[Sighting]], listing: Listing) -> list[Choice]:
    """Return the labels that start a member or a nested annexure, in page order."""
    paths = [_Path(0)]
    for page in sorted(sightings):
        options = _options([_as_running(s, sightings.get(page - 1, ())) for s in sightings[page]], listing)
        best: dict[object, _Path] = {}
        for path in (after for before in paths for after in _extend(before, page, options, listing)):
            state = (path.outer and path.outer.label.key, path.nested and path.nested.key)
            if state not in best or path.score > best[state].score:
                best[state] = path
        paths = sorted(best.values(), key=lambda path: -path.score)[:_BEAM_WIDTH]
    chosen, choice = [], paths[0].last
    while choice:
        chosen.append(choice)
        choice = choice.before
    return chosen[::-1]


def _as_running(sighting: Sighting, before: Sequence[Sighting]) -> Sighting:
    """Reclassify a slip sheet as a running label if its label is at the top, as on the page before.

    The nearly empty last page of an annexure with a running label otherwise looks like a slip sheet.
    """
    repeated = any(other.seen is Seen.HEAD and other.candidates == sighting.candidates for other in before)
    return (
        replace(sighting, seen=Seen.HEAD)
        if repeated and sighting.seen is Seen.SLIP_SHEET and sighting.high
        else sighting
    )


class _Option(NamedTuple):
    """One possible reading of one sighting, with its scores."""

    sighting: Sighting
    label: Label
    sighting_score: float
    """The score for where and how clearly the label was seen."""
    listing_score: float
    """The score from the main document's index and citations."""


def _options(sightings: Sequence[Sighting], listing: Listing) -> list[_Option]:
    options = []
    for sighting in sightings:
        for label, corrections in sighting.candidates.items():
            sources = {o.seen for o in sightings if any(label.key == other.key for other in o.candidates)}
            other_sources = sources - {sighting.seen}
            penalty = w.LOW_CONFIDENCE if listing.mentions(label) else w.LOW_CONFIDENCE_UNMENTIONED
            sighting_score = (
                w.SEEN[sighting.seen]
                + w.OCR_CORRECTION * corrections
                + (0 if sighting.sure else penalty)
                + w.SEEN_AGAIN * len(other_sources)
            )
            options.append(_Option(sighting, label, sighting_score, _listing_score(label, sighting.page, listing)))
    return options


def _listing_score(label: Label, page: int, listing: Listing) -> float:
    """Score how well the main document's index and citations support the label starting on this page."""
    cited = w.CITED if listing.mentions(label) else 0
    if listed := listing.listed.get(label.key):
        if listed.page is None:
            return cited
        return cited + (w.LISTED_HERE if 0 <= page - listed.page <= 1 else w.LISTED_ELSEWHERE)
    entry = listing.entry_on(page)
    if entry and not entry.label:
        return cited + w.LISTED_HERE
    last_listed = max((p.page + p.entry.length for p in listing.listed.values() if p.page), default=0)
    missing_from_index = any(label.steps_after(other) == 1 for other in listing.expected) and any(
        other.steps_after(label) for other in listing.expected
    )
    unlisted = page < last_listed and not missing_from_index and label.key not in listing.cited
    return cited + (w.UNLISTED if unlisted or listing.belongs_elsewhere(label, page) else 0)


def _extend(path: _Path, page: int, options: list[_Option], listing: Listing) -> Iterator[_Path]:
    """Yield every way to extend a path with the labels on one page."""
    outer = path.outer.label if path.outer else None
    running = [option for option in options if outer and option.label.key == outer.key]
    no_start = path._replace(score=path.score + (w.RUNNING if running else 0))
    yield no_start
    for sighting, label, sighting_score, listing_score in options:
        if not sighting.sure and any(option.sighting is sighting for option in running) and not listing.mentions(label):
            continue  # A smudged stamp that could be the running label is taken to be that label.
        if path.nested and label.key == path.nested.key:
            yield no_start._replace(score=path.score + w.RUNNING, nested_last_page=page)
        elif label.opens_series or (path.nested and label.steps_after(path.nested) == 1):
            # The member's own label is not a nested one, unless it continues a nested series.
            follows = path.nested is not None and not label.opens_series
            if follows or not (outer and label.key == outer.key):
                as_start = (
                    sighting_score
                    + min(max(listing_score, 0), w.CITED)
                    + _sequence_score(label, sighting, path.last, listing)
                )
                as_first = w.NESTED_OPENS if sighting.sure else 0
                gain = as_start + w.NESTED_NEXT if follows else as_first
                yield _Path(no_start.score + gain, path.outer, label, Choice(sighting, label, True, path.last), page)
        if outer and label.key == outer.key:
            continue
        gain = sighting_score + listing_score + _sequence_score(label, sighting, path.outer, listing)
        if any(
            option.sighting is not sighting and option.sighting.seen in (Seen.HEAD, Seen.FOOT) for option in running
        ):
            gain += w.PREVIOUS_LABEL_PRESENT
        if (
            path.nested
            and label.key == path.nested.key
            and page - path.nested_last_page <= 2
            and sighting.seen not in (Seen.SLIP_SHEET, Seen.INDEX)
        ):
            continue  # One running label cannot be both a nested annexure and the bundle's next.
        behind_slip = (
            path.outer and path.outer.sighting.seen is Seen.SLIP_SHEET and path.outer.sighting.page == page - 1
        )
        if behind_slip and sighting.seen in (Seen.HEAD, Seen.FOOT, Seen.LOW):
            gain += w.BEHIND_SLIP
        choice = Choice(sighting, label, False, path.last)
        yield _Path(path.score + gain, choice, None, choice)


def _sequence_score(label: Label, sighting: Sighting, before: Choice | None, listing: Listing) -> float:
    """Score how well a label follows the previous choice in a series."""
    if before is None:
        return w.NEXT if label.opens_series else w.GAP if listing.mentions(label) else w.OPENS_LATE
    previous = before.label
    alike = (sighting.seen, sighting.side) == (before.sighting.seen, before.sighting.side)
    alike_bonus = w.LOOKS_ALIKE if alike else 0
    steps = label.steps_after(previous)
    if steps and not (steps > 2 and label.opens_series):  # After A, an I is a Roman numeral, not the ninth letter.
        return alike_bonus + (w.NEXT if steps == 1 else w.GAP + w.EACH_MISSING * min(steps - 1, w.MAX_GAP))
    other_party = label.kin == previous.kin and label.series and previous.series and label.series != previous.series
    if (
        other_party
        and label.opens_series
        and (listing.mentions(label) or (sighting.sure and not listing.mentions(previous)))
    ) or label.word.isascii() != previous.word.isascii():
        return alike_bonus + (w.OTHER_PARTY if label.opens_series else w.GAP)
    if _already_used(label, before):
        return w.OUT_OF_ORDER
    if (label.kin, label.series) == (previous.kin, previous.series) and (label.series or not label.opens_series):
        return w.OUT_OF_ORDER
    known = listing.mentions(label) or (alike and sighting.seen is Seen.SLIP_SHEET and not listing.mentions(previous))
    return w.OTHER_SERIES_KNOWN if known else w.OTHER_SERIES


def _already_used(label: Label, choice: Choice | None) -> bool:
    """Return whether the label already started a member among the path's recent choices."""
    for _ in range(_LOOK_BACK):
        if choice is None or (not choice.nested and choice.label.key == label.key):
            return choice is not None
        choice = choice.before
    return False
