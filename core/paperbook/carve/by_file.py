"""Carving a bundle that was put together from files. Each file starts a member, and may hold more."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from paperbook.carve.evidence import Evidence, PageFeatures
from paperbook.carve.scoring import choose_starts, descriptions
from paperbook.carve.scoring.signs import is_plain
from paperbook.domain.parts import OWN_DATE, OWN_DATE_DOUBT, OWN_TITLE, Origin
from paperbook.domain.steps import PossibleStart, Proposed, Start, may_start_on
from paperbook.layout import fitted
from paperbook.layout.file_names import label_in, names_several, title_in
from paperbook.layout.labels import Label, label_of

_WHY = "the start of a file"


def starts_by_file(evidence: Evidence, model: fitted.CutModel) -> list[Start]:
    """Return where each member starts, in page order."""
    if not evidence.parts:
        return choose_starts(evidence, model)
    labels = {first: _label(evidence[first], origin) for first, origin in evidence.parts.items()}
    borne = Counter(label.key for label, _ in labels.values() if label)
    starts: list[Start] = []
    for first, last, origin in files_of(evidence.parts, len(evidence.pages)):
        label, label_doubt = labels[first]
        if label and label == label_in(origin.name) and borne[label.key] > 1:
            label_doubt = label_doubt or "another file has the same label"
        found = [Start(first_page=1, why=_WHY)]
        if first < last and not origin.title:
            found = choose_starts(own_pages := evidence.of_file(first, last, set(borne)), model)
            found = _in_the_series(own_pages, found, label) if label else found
        own, *others = (moved(start, first - 1) for start in found)
        if label and not others and names_several(origin.name):
            label_doubt = label_doubt or "the file's name says that it holds several"
        starts += [own.model_copy(update={"label": label and str(label), "label_doubt": label_doubt}), *others]
    described = descriptions(evidence, [(start.first_page, label_of(start.label)) for start in starts])
    return [
        _named(start, evidence.parts[start.first_page], by_others) if start.first_page in evidence.parts else start
        for start, by_others in zip(starts, described, strict=True)
    ]


def files_of(parts: Mapping[int, Origin], pages: int) -> Iterator[tuple[int, int, Origin]]:
    """Yield each file's first and last page, and the file."""
    return ((first, end - 1, parts[first]) for first, end in pairwise([*parts, pages + 1]))


def with_file_edges(proposed: Sequence[Proposed], evidence: Evidence) -> list[Proposed]:
    """Correct a model's carve: each file surely starts a member, and one that states its title is not divided."""
    by_page = {member.first_page: member for member in proposed}
    for first, last, origin in files_of(evidence.parts, len(evidence.pages)):
        for page in range(first, last + 1) if origin.title else ():
            by_page.pop(page, None)
        by_page[first] = by_page.get(first, Proposed(first_page=first, last_page=last)).model_copy(
            update={"unsure": False}
        )
    ends = pairwise([*sorted(by_page), len(evidence.pages) + 1])
    return [by_page[first].model_copy(update={"last_page": end - 1}) for first, end in ends]


def _label(page: PageFeatures, origin: Origin) -> tuple[Label | None, str | None]:
    """Return the label of a file's first document, from the file's name and its first page, and any doubt."""
    named = label_in(origin.name)
    seen = [] if origin.title else [sighting for sighting in page.labels if is_plain(sighting)]
    if not seen or (named and any(named.key == other.key for one in seen for other in one.candidates)):
        return named, None
    printed = min(seen[0].candidates, key=seen[0].candidates.__getitem__)
    if named:
        return named, f"this is from the file's name, and its first page reads {printed}"
    return printed, None if seen[0].sure else "the scan of it is unclear"


def _in_the_series(file: Evidence, found: Sequence[Start], label: Label) -> list[Start]:
    """Return the starts in a file that begins with an annexure. Only the later annexures of its series start members.

    An annexure's own annexures stay inside it, even where they have labels that could be the bundle's.
    """
    chosen, starts = {start.first_page: start for start in found}, [Start(first_page=1, why=_WHY)]
    seen, possible = {label.key}, []
    for page in file.pages[1:]:
        start = chosen.get(page.number)
        for sighting in (one for one in page.labels if one.sure and is_plain(one) and not start):
            if next_one := next((other for other in sighting.candidates if other.steps_after(label) == 1), None):
                start = Start(
                    first_page=page.number, label=str(next_one), title=sighting.title, why=sighting.seen.value
                )
        printed = [other for one in page.labels if one.sure and is_plain(one) for other in one.candidates]
        if any(label.steps_after(other) and other.key not in seen for other in printed):
            break  # The series has begun again.
        if start and (later := label_of(start.label)) and later.steps_after(label):
            if later.key in file.elsewhere:
                possible.append(PossibleStart(page=page.number, label=start.label, why=start.why))
            else:
                starts.append(start.model_copy(update={"doubt": None, "possible_starts": []}))
                seen.add((label := later).key)
    for at, (first, end) in enumerate(pairwise([*(start.first_page for start in starts), len(file.pages) + 1])):
        if inside := [one for one in possible if first < one.page < end][:1]:
            starts[at] = starts[at].model_copy(update={"possible_starts": inside, "doubt": may_start_on(inside)})
    return starts


def moved(start: Start, pages: int) -> Start:
    """Renumber a start that has this many more pages before it than where it was found."""
    possible = [one.model_copy(update={"page": one.page + pages}) for one in start.possible_starts]
    doubt = start.doubt and start.doubt.replace(may_start_on(start.possible_starts) or "", may_start_on(possible) or "")
    return start.model_copy(
        update={"first_page": start.first_page + pages, "possible_starts": possible, "doubt": doubt}
    )


def _named(start: Start, origin: Origin, by_others: dict[str, str]) -> Start:
    """Give a file's first member what the file states or is called, and what the main document calls it."""
    said = by_others | {"bookmark": title_in(origin.name), OWN_TITLE: origin.title, OWN_DATE: origin.date}
    described = {source: text for source, text in (said | {OWN_DATE_DOUBT: origin.date_doubt}).items() if text}
    title = next(
        (described[source] for source in (OWN_TITLE, "index", "citation", "bookmark") if source in described), None
    )
    title = title or start.title or (None if start.label else origin.name.rpartition("/")[2])
    return start.model_copy(update={"title": title, "descriptions": described, "why": _WHY})
