"""Choosing, over the whole bundle, which labels start its members.

Each way of reading the labels is a path. At each labelled page a path starts a member, or takes the label as a
running one, as one of the member's own annexures, or as noise. The path that explains the most wins, so a
`P-3` inside an annexed petition is told from the bundle's by what comes after it.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from paperbook.carve.scoring import weights as w
from paperbook.carve.scoring.listing import Listing
from paperbook.layout.label_sightings import Seen, Sighting
from paperbook.layout.labels import Label

_PATHS_KEPT = 24
_LOOK_BACK = 30


class Choice(NamedTuple):
    sighting: Sighting
    label: Label
    inner: bool
    before: "Choice | None"


class _Path(NamedTuple):
    score: float
    outer: Choice | None = None
    inner: Label | None = None
    last: Choice | None = None
    last_page: int = 0
    """Where the inner label was last seen."""


def choose(sightings: Mapping[int, Sequence[Sighting]], listing: Listing) -> list[Choice]:
    """The labels that start a member or one of its own annexures, in order."""
    paths = [_Path(0)]
    for page in sorted(sightings):
        options = _options([_as_running(s, sightings.get(page - 1, ())) for s in sightings[page]], listing)
        best: dict[object, _Path] = {}
        for path in (after for before in paths for after in _steps(before, page, options, listing)):
            state = (path.outer and path.outer.label.key, path.inner and path.inner.key)
            if state not in best or path.score > best[state].score:
                best[state] = path
        paths = sorted(best.values(), key=lambda path: -path.score)[:_PATHS_KEPT]
    chosen, choice = [], paths[0].last
    while choice:
        chosen.append(choice)
        choice = choice.before
    return chosen[::-1]


def _as_running(sighting: Sighting, before: Sequence[Sighting]) -> Sighting:
    """A nearly empty last page under a running label looks like a slip sheet, but for where its label stands."""
    runs = any(other.seen is Seen.HEAD and other.readings == sighting.readings for other in before)
    return (
        replace(sighting, seen=Seen.HEAD) if runs and sighting.seen is Seen.SLIP_SHEET and sighting.high else sighting
    )


class _Option(NamedTuple):
    sighting: Sighting
    label: Label
    seen: float
    said: float
    """What the main document's index and sentences add."""


def _options(sightings: Sequence[Sighting], listing: Listing) -> list[_Option]:
    options = []
    for sighting in sightings:
        for label, mends in sighting.readings.items():
            again = {o.seen for o in sightings if any(label.key == other.key for other in o.readings)} - {sighting.seen}
            seen = (
                w.SEEN[sighting.seen]
                + w.MENDED * mends
                + (0 if sighting.sure else w.UNSURE if listing.knows(label) else w.UNSURE_AND_UNKNOWN)
                + w.SEEN_AGAIN * len(again)
            )
            options.append(_Option(sighting, label, seen, _said(label, sighting.page, listing)))
    return options


def _said(label: Label, page: int, listing: Listing) -> float:
    cited = w.CITED * listing.knows(label)
    if listed := listing.listed.get(label.key):
        if listed.page is None:
            return cited
        return cited + (w.LISTED_HERE if 0 <= page - listed.page <= 1 else w.LISTED_ELSEWHERE)
    entry = listing.entry_on(page)
    if entry and not entry.label:
        return cited + w.LISTED_HERE
    last_listed = max((p.page + p.entry.length for p in listing.listed.values() if p.page), default=0)
    lost_entry = any(label.steps_after(other) == 1 for other in listing.promised) and any(
        other.steps_after(label) for other in listing.promised
    )
    unlisted = page < last_listed and not lost_entry and label.key not in listing.cited
    return cited + w.UNLISTED * (unlisted or listing.is_anothers(label, page))


def _steps(path: _Path, page: int, options: list[_Option], listing: Listing) -> Iterator[_Path]:
    outer = path.outer.label if path.outer else None
    running = [option for option in options if outer and option.label.key == outer.key]
    stays = path._replace(score=path.score + w.RUNNING * bool(running))
    yield stays
    for sighting, label, seen, said in options:
        if not sighting.sure and any(option.sighting is sighting for option in running) and not listing.knows(label):
            continue  # A smudged stamp that can be read as the running label is that.
        if path.inner and label.key == path.inner.key:
            yield stays._replace(score=path.score + w.RUNNING, last_page=page)
        elif label.opens_series or (path.inner and label.steps_after(path.inner) == 1):
            # The member's own label is no inner one, unless it carries on an inner series.
            follows = path.inner is not None and not label.opens_series
            if follows or not (outer and label.key == outer.key):
                as_start = seen + min(max(said, 0), w.CITED) + _follows(label, sighting, path.last, listing)
                gain = as_start + w.INNER_NEXT if follows else w.INNER_OPENS * sighting.sure
                yield _Path(stays.score + gain, path.outer, label, Choice(sighting, label, True, path.last), page)
        if outer and label.key == outer.key:
            continue
        gain = seen + said + _follows(label, sighting, path.outer, listing)
        if any(
            option.sighting is not sighting and option.sighting.seen in (Seen.HEAD, Seen.FOOT) for option in running
        ):
            gain += w.OVERRULED
        if (
            path.inner
            and label.key == path.inner.key
            and page - path.last_page <= 2
            and sighting.seen not in (Seen.SLIP_SHEET, Seen.INDEX)
        ):
            continue  # One running label cannot be both an inner annexure and the bundle's next.
        behind_slip = (
            path.outer and path.outer.sighting.seen is Seen.SLIP_SHEET and path.outer.sighting.page == page - 1
        )
        if behind_slip and sighting.seen in (Seen.HEAD, Seen.FOOT, Seen.LOW):
            gain += w.BEHIND_SLIP
        choice = Choice(sighting, label, False, path.last)
        yield _Path(path.score + gain, choice, None, choice)


def _follows(label: Label, sighting: Sighting, before: Choice | None, listing: Listing) -> float:
    if before is None:
        return w.NEXT if label.opens_series else w.GAP if listing.knows(label) else w.OPENS_LATE
    previous = before.label
    alike = (sighting.seen, sighting.side) == (before.sighting.seen, before.sighting.side)
    look = w.LOOKS_ALIKE * alike
    steps = label.steps_after(previous)
    if steps and not (steps > 2 and label.opens_series):  # After A, an I is a Roman one and not the ninth letter.
        return look + (w.NEXT if steps == 1 else w.GAP + w.EACH_MISSING * min(steps - 1, w.WIDEST_GAP))
    other_side = label.kin == previous.kin and label.series and previous.series and label.series != previous.series
    if (
        other_side and label.opens_series and (listing.knows(label) or (sighting.sure and not listing.knows(previous)))
    ) or label.word.isascii() != previous.word.isascii():
        return look + (w.OTHER_SIDE if label.opens_series else w.GAP)
    if _used(label, before):
        return w.OUT_OF_ORDER
    if (label.kin, label.series) == (previous.kin, previous.series) and (label.series or not label.opens_series):
        return w.OUT_OF_ORDER
    known = listing.knows(label) or (alike and sighting.seen is Seen.SLIP_SHEET and not listing.knows(previous))
    return w.OTHER_SERIES_KNOWN if known else w.OTHER_SERIES


def _used(label: Label, choice: Choice | None) -> bool:
    for _ in range(_LOOK_BACK):
        if choice is None or (not choice.inner and choice.label.key == label.key):
            return choice is not None
        choice = choice.before
    return False
