"""From the evidence to the members' starts. Where it has to guess, it says so on the member."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from paperbook.carve.evidence import Evidence
from paperbook.carve.scoring import weights
from paperbook.carve.scoring.breaks import Break, breaks
from paperbook.carve.scoring.listing import Listing
from paperbook.carve.scoring.outline import by_outline
from paperbook.carve.scoring.series import Choice, choose
from paperbook.domain.pages import TextSource
from paperbook.domain.steps import Start
from paperbook.domain.text import plural
from paperbook.layout.captions import same_forum
from paperbook.layout.label_sightings import Seen, Sighting, in_bookmark
from paperbook.layout.labels import WORDS, Label

_NAMES_AN_ANNEXURE = re.compile(rf"(?i)(?:\w+ )?(?:{WORDS})\b")
_NAMES_A_PAPER = re.compile(
    r"(?i)(?!.*impugned)(?:.* dated |(?:\w+ ){0,2}(?:deed|legal notice|letter|agreement|reply|invoice)\b)"
)
_NO_LABEL = "no label was found on it"


@dataclass
class _Member:
    page: int
    why: str
    label: Label | None = None
    title: str | None = None
    doubts: list[str] = field(default_factory=list)


def choose_starts(evidence: Evidence) -> list[Start]:
    if evidence.parts:
        return [
            Start(first_page=page, title=name, why="a file in the portfolio") for page, name in evidence.parts.items()
        ]
    if outlined := by_outline(evidence):
        return outlined
    # What the main document says helps to find where it ends, so the choice is made twice.
    first_label = next((page.number for page in evidence.pages[1:] if page.labels and not page.heads_index), None)
    listing = Listing(evidence, (first_label or len(evidence.pages) + 1) - 1)
    chosen = choose(_sightings(evidence, listing), listing)
    main_ends = next((choice.sighting.page - 1 for choice in chosen if not choice.inner), len(evidence.pages))
    if main_ends + 1 != first_label:
        listing = Listing(evidence, main_ends)
        chosen = choose(_sightings(evidence, listing), listing)

    forum = next((page.opening.forum for page in evidence.pages[: min(main_ends, 5)] if page.opening.forum), None)
    found = breaks(evidence, forum)
    members = _labelled(evidence, listing, chosen)
    members = _in_order(members + _promised(evidence, listing, members, found))
    members = _in_order(members + _unlabelled(evidence, listing, members, found, forum))
    _doubt_the_series(members, listing, found)
    starts = []
    for member, end in zip(members, _ends(evidence, members), strict=True):
        unseen = sum(
            page.source in (TextSource.FAILED, TextSource.NO_LANGUAGE) for page in evidence.pages[member.page - 1 : end]
        )
        if unseen:
            member.doubts.append(f"another document could start on {plural(unseen, 'page')} that could not be read")
        starts.append(
            Start(
                first_page=member.page,
                label=str(member.label) if member.label else None,
                title=(listing.title(member.label, member.page) if member.page > 1 else None) or member.title,
                why=member.why,
                doubt="; ".join(member.doubts) or None,
            )
        )
    return starts


def _in_order(members: list[_Member]) -> list[_Member]:
    """Of two on one page, the one that was found first stands."""
    return sorted({member.page: member for member in reversed(members)}.values(), key=lambda member: member.page)


def _ends(evidence: Evidence, members: Sequence[_Member]) -> list[int]:
    return [member.page - 1 for member in members[1:]] + [len(evidence.pages)]


def _sightings(evidence: Evidence, listing: Listing) -> dict[int, list[Sighting]]:
    every = [sighting for page in evidence.pages if page.number not in listing.index_pages for sighting in page.labels]
    every += filter(None, map(in_bookmark, evidence.bookmarks))
    every += (Sighting(page, {entry.label: 0}, Seen.INDEX) for entry, page in listing.placed if page and entry.label)
    by_page: dict[int, list[Sighting]] = {}
    for sighting in every:
        if sighting.page > 1:  # The whole file may itself be an exhibit to something else.
            by_page.setdefault(sighting.page, []).append(sighting)
    return by_page


def _labelled(evidence: Evidence, listing: Listing, chosen: Sequence[Choice]) -> list[_Member]:
    members = [_Member(1, "the first page")]
    for choice, after in zip(chosen, [*chosen[1:], None], strict=False):
        sighting, label, current = choice.sighting, choice.label, members[-1]
        if choice.inner:
            own = any(
                c.label.key == label.key for p in evidence.pages[current.page - 1 : sighting.page] for c in p.citations
            )
            closed = any(not later.inner for later in chosen if later.sighting.page > sighting.page)
            if label.opens_series and not own and not closed and not listing.placed:
                current.doubts.append(f"{label} on page {sighting.page} was taken to be part of it")
            continue
        printed = [s for s in evidence[sighting.page].labels if any(label.key == other.key for other in s.readings)]
        if printed:  # As the page has it, not as the index or a bookmark does.
            label = next(other for other in printed[0].readings if other.key == label.key)
            label = _in_style(label, printed[0], current.label, after)
            sighting = replace(printed[0], title=printed[0].title or sighting.title)
        page = max(sighting.page - sighting.own_page + 1, current.page + 1)
        member = _Member(page, sighting.seen.value, label, sighting.title)
        if not printed and not any(
            s.readings.keys() & {label} for s in evidence[min(page + 1, len(evidence.pages))].labels
        ):
            member.doubts.append(f"{_NO_LABEL}, and only {sighting.seen} shows that it starts here")
        after_inner = choice.before is not None and choice.before.inner and label.steps_after(choice.before.label) == 1
        promised = any(label.key == other.key for other in listing.promised)
        beyond = listing.promised and not any(other.steps_after(label) for other in listing.promised)
        if (
            not listing.knows(label)
            and label.number
            and (after_inner or (beyond and sighting.seen is not Seen.SLIP_SHEET))
        ):
            member.doubts.append(f"it may be one of the annexures of {current.label or 'the main document'}")
        elif not promised and sighting.title and sighting.seen is not Seen.SLIP_SHEET and printed:
            member.doubts.append("its label may be only a heading in the document before it")
        members.append(member)
    return members


def _in_style(label: Label, sighting: Sighting, before: Label | None, after: Choice | None) -> Label:
    """OCR cannot tell `1` from `I`. The neighbours in the series can."""
    neighbour = before or (after.label if after else None)
    alike = [
        o
        for o in sighting.readings
        if o.key == label.key and neighbour and o.number.isdigit() == neighbour.number.isdigit()
    ]
    return alike[0] if alike else label


def _promised(evidence: Evidence, listing: Listing, members: list[_Member], found: list[Break]) -> list[_Member]:
    """Annexures that bear no label, where a stretch has just as many breaks as its series lacks labels."""
    added = []
    present = {member.label.key for member in members if member.label}
    for member, after, end in zip(members, [*members[1:], None], _ends(evidence, members), strict=True):
        missing = _between(
            member.label, after.label if after else None, [x for x in listing.promised if x.key not in present]
        )
        first = member.page + 1 + (member.why == Seen.SLIP_SHEET)
        inside = sorted(
            (b for b in found if first <= b.page <= end and b.score >= weights.BREAK), key=lambda b: -b.score
        )
        clear = len(inside) == len(missing) or (
            0 < len(missing) < len(inside) and inside[len(missing) - 1].score >= inside[len(missing)].score + 1
        )
        if missing and clear:
            for label, at in zip(missing, sorted(inside[: len(missing)]), strict=True):
                doubt = f"{_NO_LABEL}, so its label is inferred from the order of the series"
                added.append(_Member(at.page, at.why, label, doubts=[doubt]))
    return added


def _between(before: Label | None, after: Label | None, promised: list[Label]) -> list[Label]:
    """The unbroken run of labels that should stand between two members."""
    run: list[Label] = []
    while True:
        last = run[-1] if run else before
        known = [*promised, *filter(None, [last.next() if last and after and after.steps_after(last) else None])]
        label = next((x for x in known if (x.steps_after(last) == 1 if last else x.opens_series)), None)
        if label is None or (after and not after.steps_after(label)) or len(run) > 200:
            return run
        run.append(label)


def _unlabelled(
    evidence: Evidence, listing: Listing, members: list[_Member], found: list[Break], forum: str | None
) -> list[_Member]:
    """Papers that have no label and need none, such as the applications that follow the last annexure."""
    added = []
    labelled = [index for index, placed in enumerate(listing.placed) if placed.entry.label]
    last_start = members[-1].page
    for index, (entry, page) in enumerate(listing.placed):
        trailing = bool(labelled) and index > labelled[-1] and page is not None and page > last_start
        annexed = bool(labelled) and index >= labelled[0] - 2 and _NAMES_AN_ANNEXURE.match(entry.description or "")
        if page and not entry.label and (trailing or annexed):
            added.append(_Member(page, Seen.INDEX.value, title=entry.description))
        elif page and index and not labelled and len(members) == 1 and _NAMES_A_PAPER.match(entry.description or ""):
            doubt = f"{_NO_LABEL}, and only {Seen.INDEX} shows that it starts here"
            added.append(_Member(page, Seen.INDEX.value, title=entry.description, doubts=[doubt]))
    after = last_start + (members[-1].why == Seen.SLIP_SHEET) if len(members) > 1 else len(evidence.pages) * 2 // 3
    for page_signs in evidence.pages[after:]:
        opening = page_signs.opening
        closes_filing = len(members) == 1 and "service" in (opening.paper or "").lower()
        same_court = forum and (same_forum(opening.forum, forum) or not opening.forum)
        if opening.paper and same_court and page_signs.number > 1 and not closes_filing:
            # If the annexure has yet to close as a true copy, the paper may be one of its own.
            closed = [page.true_copy for page in evidence.pages[page_signs.number - 2 :]]
            plain = len(members) > 1 and opening.forum and (closed[0] or not any(closed))
            doubts = [] if plain else ["only its heading shows that it is a separate paper"]
            if not any(abs(other.page - page_signs.number) == 1 and other.title == opening.paper for other in added):
                added.append(
                    _Member(page_signs.number, "a new caption in the same court", title=opening.paper, doubts=doubts)
                )
    if len(members) == 1 and not added:
        sure = [b for b in found if b.score >= 2 * weights.BREAK or b.joined_file]
        added += (_Member(b.page, b.why, doubts=[f"{_NO_LABEL}; it is cut here for {b.why}"]) for b in sure)
    return added


def _doubt_the_series(members: list[_Member], listing: Listing, found: list[Break]) -> None:
    labelled = [(member, member.label) for member in members if member.label]
    if labelled and not labelled[0][1].opens_series:
        labelled[0][0].doubts.append(f"the series opens with {labelled[0][1]}, so earlier ones are missing")
    for (_, previous), (member, label) in pairwise(labelled):
        steps = label.steps_after(previous)
        if steps is None and not (listing.knows(label) or label.opens_series):
            member.doubts.append(f"it is not in the series of {previous}, and may be part of that")
        elif steps and steps > 1:
            member.doubts.append(f"it follows {previous}, so there is a gap in the series")
    last, last_label = labelled[-1] if labelled else (members[0], None)
    present = {label.key for _, label in labelled}
    lost = _between(last_label, None, [label for label in listing.promised if label.key not in present])
    if lost:
        last.doubts.append(f"the main document says that {lost[0]} is attached, and it was not found")
    elif at := next((b for b in found if b.page > members[-1].page + 1 and labelled and b.own_caption), None):
        members[-1].doubts.append(f"page {at.page} has the main document's caption, and may start another paper")
    elif len(members) == 1 and (at := next((b for b in found if b.score > weights.BREAK + 1), None)):
        last.doubts.append(f"another document may start on page {at.page}, which shows {at.why}")
