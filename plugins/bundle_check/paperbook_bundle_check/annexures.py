"""What the main document says of its annexures, against the members that are there.

Only the main document's pages are read for mentions, so an annexure's references to its own annexures never count.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise

from paperbook import api
from paperbook_bundle_check.findings import Kind, Notes
from paperbook_bundle_check.paging import Print


def label_of(row: api.Row) -> api.Label | None:
    return parsed[0] if (parsed := api.Label.parse(row.label)) else None


def same(one: api.Label, other: api.Label) -> bool:
    """An exhibit may be cited as an annexure, if its series leaves no doubt; and F stands for its parts F-1 and F-2."""
    if one.key == other.key or (one.series and one.key[1:] == other.key[1:]):
        return True
    parts = ((whole, part) for whole, part in ((one, other), (other, one)) if whole.kin == part.kin)
    return any(part.series.rstrip("/(") == f"{whole.series}-{whole.number}".lstrip("-") for whole, part in parts)


def quote_of(mention: api.Mention) -> str:
    before, after = mention.before[-200:], mention.after[:200]
    before = before.partition(" ")[2] if before != mention.before else before
    after = after.rpartition(" ")[0] if after != mention.after else after
    return " ".join(f"{before}{mention.words}{after}".split())


class MainDocument:
    def __init__(self, bundle: api.Bundle, pages: Sequence[api.Page], read: api.Readings) -> None:
        self.pages = pages
        self.index = api.index_of(pages)
        self.present = [(row, label) for row in bundle.members[1:] if (label := label_of(row))]
        # An order under challenge is bound in with the petition, but its exhibits are the lower court's.
        sections = read.segment.sections if read.segment else []
        orders = [range(s.page, s.last_page + 1) for s in sections if re.match("(?i)impugned", s.heading)]
        found = [mention for mention in api.mentions(pages) if mention.page not in self.index]
        self.mentions = [
            mention._replace(anothers=True)
            if any(mention.page in order for order in orders) and not mention.attached
            else mention
            for mention in found
        ]

    def citing(self, row: api.Row) -> list[api.Mention]:
        label = label_of(row)
        return [m for m in self.mentions if label and not m.anothers and same(m.label, label)]

    def holds(self, label: api.Label) -> bool:
        """Whether it is a member, or heads a part of the main document itself, as a contract's schedule does."""
        return any(same(label, own) for _, own in self.present) or label.key in self._own_parts

    @cached_property
    def _own_parts(self) -> set[object]:
        spoken = {(mention.page, mention.label.key) for mention in self.mentions if mention.before.strip()}
        return {
            found[0].key
            for page in self.pages[1:]
            for index, line in enumerate(page.lines)
            if page.number not in self.index and len(line.text) < 80 and (found := api.Label.parse(line.text))
            if (page.number, found[0].key) not in spoken and not re.match(r"\W*[a-z]|\.", found[1])
            if index < 4 or not found[1]
        }

    def may_have_missed(self, label: api.Label) -> bool:
        """Whether its mark stands alone, as in [JS3/4-9]; or the text is in another script; or OCR smudged a number."""
        bare = re.compile(rf"\b{re.escape(label.series)}[-/ ]?{re.escape(label.number)}\b")
        if label.series and any(bare.search(page.text) for page in self.pages if page.number not in self.index):
            return True
        text = "".join(page.text for page in self.pages[:5])
        hindi = len(re.findall("[\u0900-\u097f]", text)) > len(text) / 3
        smudged = re.compile(rf"(?i){re.escape(label.word)}[\s-]{{0,3}}[|॥!\]]")
        return (hindi and label.word.isascii()) or any(
            smudged.search(p.text) for p in self.pages if p.source != "text_layer"
        )


def _uncut(label: api.Label, prints: Sequence[Print]) -> int | None:
    return next((page.number for page in prints if any(other.key == label.key for other in page.labels)), None)


def check_cited(main: MainDocument, prints: Sequence[Print], notes: Notes) -> None:
    def series(label: api.Label) -> tuple[str, str]:
        return label.kin, label.series

    ours = {series(label) for _, label in main.present} | {series(m.label) for m in main.mentions if m.attached}
    ours |= {series(entry.label) for entries in main.index.values() for entry in entries if entry.label}
    by_label: dict[object, list[api.Mention]] = {}
    for mention in main.mentions:
        by_label.setdefault(mention.label.key, []).append(mention)
    passed = []
    for said in by_label.values():
        label = said[0].label
        if main.holds(label):
            continue
        own = [mention for mention in said if not mention.anothers]
        attached = [mention for mention in own if mention.attached]
        # A paper that says whose an exhibit is, once, may go on to name it alone.
        if attached or (len(own) == len(said) and (series(label) in ours or label.kin == "Annexure")):
            first = (attached or own)[0]
            message = f"The main document cites {label}, and no member has that label."
            if page := _uncut(label, prints[len(main.pages) :]):
                message += f" PDF {page} bears it, inside another member: check the cut."
            notes.find(Kind.CITED_BUT_ABSENT, first.page, quote_of(first), message, label)
        else:
            passed.append(f"{label} (PDF {said[0].page})")
    if passed:
        listed = api.shorten(", ".join(passed), 600)
        notes.not_checked.append(f"These seem to belong to other papers, and were not looked for: {listed}.")


def check_listed(main: MainDocument, notes: Notes) -> None:
    if not main.index:
        notes.not_checked.append("The bundle has no index of its own that could be read, so no list was compared.")
    numbers = [int(borne.text) for borne in notes.printed.values() if borne.text.isdigit()]
    unlabelled, cited = 0, {mention.label.key for mention in main.mentions}
    for page, entries in main.index.items():
        listed = {m.label.key: m for m in api.mentions([p for p in main.pages if p.number == page]) if not m.anothers}
        labels = {entry.label.key: (entry.label, entry.words) for entry in entries if entry.label}
        # In "Annexure 59" with nothing more, the figure is the page on which the annexures begin.
        labels = {
            key: entry for key, entry in labels.items() if not re.fullmatch(r"\w+ \d\d+", entry[1]) or key in cited
        }
        labels |= {
            key: (m.label, m.words) for key, m in listed.items() if key not in labels and len(m.words.split()) > 2
        }
        for label, words in labels.values():
            if not main.holds(label):
                message = f"The bundle's index lists {label}, and no member has that label."
                notes.find(Kind.LISTED_BUT_ABSENT, page, words, message, label)
        for entry in entries:
            last = int(entry.printed) + entry.length - 1 if entry.printed and entry.printed.isdigit() else 0
            # Pages with no number may follow the last that has one.
            ends = max(numbers) + notes.bundle.pages - max(notes.printed) if numbers else notes.bundle.pages
            if last > max(ends, notes.bundle.pages) and (entry.label is None or main.holds(entry.label)):
                message = f"The bundle's index lists pages up to {last} for it, and the bundle ends before that."
                kind = Kind.PAGE_GAP if entry.label else Kind.LISTED_BUT_ABSENT
                notes.find(kind, page, entry.words, message, entry.label)
            unlabelled += entry.label is None
    if unlabelled:
        notes.not_checked.append(
            f"Entries of the index that have no label ({unlabelled}) were checked only for lying beyond the last page."
        )


def check_present(main: MainDocument, prints: Sequence[Print], notes: Notes) -> None:
    unsure = []
    for row, label in main.present:
        if any(same(mention.label, label) for mention in main.mentions):
            continue
        if main.may_have_missed(label):
            unsure.append(row.short_name)
            continue
        message = f"{row.label} is in the bundle, and the main document's text never cites it."
        notes.find(Kind.PRESENT_BUT_UNCITED, row.first_page, prints[row.first_page - 1].head, message, row.label)
    if unsure:
        notes.not_checked.append(f"The main document may cite these in words that were not read: {', '.join(unsure)}.")
    if others := [str(row.ordinal) for row in notes.bundle.members[1:] if label_of(row) is None]:
        notes.not_checked.append(
            f"A member with no numbered label cannot be matched to a citation: {', '.join(others)}."
        )


def check_series(main: MainDocument, prints: Sequence[Print], notes: Notes) -> None:
    runs: dict[tuple[str, str], list[tuple[api.Row, api.Label]]] = {}
    for row, label in main.present:
        runs.setdefault((label.kin, label.series), []).append((row, label))
    for run in runs.values():
        for row, place, skipped in _gaps(run):
            before = notes.bundle.members[row.ordinal - 1]
            lost = [label for label in skipped if not main.holds(label)]
            inside = {
                label: at for label in lost if (at := _uncut(label, prints[before.first_page - 1 : row.first_page]))
            }
            for label, page in inside.items():
                notes.not_checked.append(f"{label} is no member, but PDF {page} bears its label. Check the cut.")
            if lost := [label for label in lost if label not in inside]:
                named = f"{lost[0]} to {lost[-1]} are" if lost[1:] else f"{lost[0]} is"
                message = f"{row.label} {place}: {named} missing."
                notes.find(Kind.LABEL_GAP, row.first_page, prints[row.first_page - 1].head, message, lost[0])


def _gaps(run: Sequence[tuple[api.Row, api.Label]]) -> Iterator[tuple[api.Row, str, list[api.Label]]]:
    row, first = run[0]
    if not any(label.opens_series for _, label in run):
        number = "1" if first.number[0].isdigit() else "I" if set(first.number) <= set("IVX") else "A"
        opener = api.Label(first.word, first.series, number)
        yield row, "opens its series", [opener, *opener.between(first)]
    yield from ((row, f"follows {before}", before.between(label)) for (_, before), (row, label) in pairwise(run))
