"""From the evidence to the members' starts. Where it has to guess, it says so on the member."""

from dataclasses import dataclass, field

from paperbook.carve.evidence import Evidence
from paperbook.carve.labels import Label
from paperbook.carve.sightings import Seen, Sighting
from paperbook.model.steps import Start
from paperbook.text import plural


@dataclass
class _Member:
    page: int
    why: str
    label: Label | None = None
    title: str | None = None
    doubts: list[str] = field(default_factory=list)


def weigh(evidence: Evidence) -> list[Start]:
    members = _by_labels(evidence)
    if len(members) == 1:
        members += _by_joined_files(evidence)
    for member, end in zip(members, [m.page for m in members[1:]] + [evidence.pages + 1], strict=True):
        if unseen := len(evidence.unreadable.intersection(range(member.page, end))):
            member.doubts.append(f"no text on {plural(unseen, 'page')}, where another document could start unseen")
    return [
        Start(
            first_page=member.page,
            label=str(member.label) if member.label else None,
            title=member.title,
            why=member.why,
            doubt="; ".join(member.doubts) or None,
        )
        for member in members
    ]


def _by_labels(evidence: Evidence) -> list[_Member]:
    # On the same page, what is printed comes before what a bookmark says.
    seen = sorted(evidence.on_pages + evidence.in_bookmarks, key=lambda sighting: sighting.page)
    seen = [sighting for sighting in seen if sighting.page > 1]
    printed = {(sighting.label, sighting.page) for sighting in evidence.on_pages}
    members = [_Member(1, "the first page")]
    inner: Label | None = None
    for index, sighting in enumerate(seen):
        current, label = members[-1], sighting.label
        if label == current.label or sighting.page == current.page:  # A running label, or the same start again.
            if label == current.label and sighting.seen is Seen.BOOKMARK:
                current.title = current.title or sighting.title
            elif inner and label.steps_after(inner) == 1:
                inner = label
            continue
        if current.label and _is_inner(sighting, current.label, inner, seen[index + 1 :]):
            if inner is None:
                current.doubts.append(f"{label} on page {sighting.page} was taken to be part of it")
            inner = label
            continue
        member = _Member(sighting.page, sighting.seen.value, label, sighting.title, _order_doubts(label, current.label))
        if sighting.seen is Seen.BOOKMARK and not {(label, sighting.page), (label, sighting.page + 1)} & printed:
            member.doubts.append("only a bookmark shows that it starts here")
        members.append(member)
        inner = None
    return members


def _is_inner(sighting: Sighting, current: Label, inner: Label | None, later: list[Sighting]) -> bool:
    """Whether a label belongs to the current member's own annexures."""
    label = sighting.label
    steps = label.steps_after(current)
    if inner and label == inner:
        return steps != 1 or sighting.seen is not Seen.SLIP_SHEET
    if inner and label.steps_after(inner) == 1:
        # It carries on both series. It is the bundle's own unless the bundle's turns up later.
        return steps != 1 or _starts_again(label, later)
    if steps is None and (label.word, label.series) == (current.word, current.series):
        return True
    # Another series, or a leap in this one, is inside the member if this series goes on afterwards.
    return steps != 1 and any(sighting.label.steps_after(current) == 1 for sighting in later)


def _starts_again(label: Label, later: list[Sighting]) -> bool:
    """Whether the same label comes back after some other, or on a slip sheet."""
    others = False
    for sighting in later:
        if sighting.label == label and (others or sighting.seen is Seen.SLIP_SHEET):
            return True
        others = others or sighting.label != label
    return False


def _order_doubts(label: Label, previous: Label | None) -> list[str]:
    if previous is None:
        return [] if label.opens_series else [f"the series opens with {label}, so earlier ones are missing"]
    steps = label.steps_after(previous)
    if steps is None:
        sides_change = label.word == previous.word and label.series and previous.series and label.opens_series
        return [] if sides_change else [f"it is not in the series of {previous}, and may be part of that"]
    return [] if steps == 1 else [f"it follows {previous}, so there is a gap in the series"]


def _by_joined_files(evidence: Evidence) -> list[_Member]:
    pages = sorted({bookmark.page for bookmark in evidence.joined_files} - {1})
    return [
        _Member(page, "a bookmark that names a file", doubts=["only a bookmark shows that it starts here"])
        for page in pages
    ]
