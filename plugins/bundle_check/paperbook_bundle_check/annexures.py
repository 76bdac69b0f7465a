"""What the main document says of its annexures, against the members that are there.

Only the main document's pages are read for mentions, so an annexure's references to its own annexures never count.
"""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

from paperbook import api
from paperbook_bundle_check.findings import Kind, Notes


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
        """Whether it is a member, or heads a page of the main document itself, as a contract's schedule does."""
        heads = (
            api.Label.parse(line.text)
            for page in self.pages[1:]
            if page.number not in self.index
            for line in page.lines[:4]
            if len(line.text) < 80
            and not any(m.page == page.number and m.words in line.text and m.before.strip() for m in self.mentions)
        )
        return any(same(label, own) for _, own in self.present) or any(
            head and head[0].key == label.key and not re.match(r"\W*[a-z]|\.", head[1]) for head in heads
        )


def check_cited(main: MainDocument, notes: Notes) -> None:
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
    unlabelled = 0
    for page, entries in main.index.items():
        listed = {m.label.key: m for m in api.mentions([p for p in main.pages if p.number == page]) if not m.anothers}
        labels = {entry.label.key: (entry.label, entry.words) for entry in entries if entry.label}
        labels |= {
            key: (m.label, m.words) for key, m in listed.items() if key not in labels and len(m.words.split()) > 2
        }
        for label, words in labels.values():
            if not main.holds(label):
                message = f"The bundle's index lists {label}, and no member has that label."
                notes.find(Kind.LISTED_BUT_ABSENT, page, words, message, label)
        for entry in (entry for entry in entries if not entry.label):
            beyond = entry.printed and entry.printed.isdigit() and numbers and int(entry.printed) > max(numbers)
            # Pages with no number may follow the last that has one.
            room = notes.bundle.pages - max(notes.printed, default=0)
            if beyond and int(entry.printed or 0) > max(numbers) + room:
                message = f"The bundle's index lists a paper at page {entry.printed}, and the bundle ends before that."
                notes.find(Kind.LISTED_BUT_ABSENT, page, entry.words, message)
            else:
                unlabelled += 1
    if unlabelled:
        notes.not_checked.append(
            f"The index has {unlabelled} {'entry' if unlabelled == 1 else 'entries'} with no label. "
            "They were checked only for lying beyond the last page."
        )


def check_present(main: MainDocument, heads: Mapping[int, str | None], notes: Notes) -> None:
    for row, label in main.present:
        if not any(same(mention.label, label) for mention in main.mentions):
            message = f"{row.label} is in the bundle, and the main document's text never cites it."
            notes.find(Kind.PRESENT_BUT_UNCITED, row.first_page, heads[row.first_page], message, row.label)
    if others := [str(row.ordinal) for row in notes.bundle.members[1:] if label_of(row) is None]:
        notes.not_checked.append(
            f"A member with no numbered label cannot be matched to a citation: {', '.join(others)}."
        )


def check_series(main: MainDocument, heads: Mapping[int, str | None], notes: Notes) -> None:
    runs: dict[tuple[str, str], list[tuple[api.Row, api.Label]]] = {}
    for row, label in main.present:
        runs.setdefault((label.kin, label.series), []).append((row, label))
    for run in runs.values():
        row, first = min(run, key=lambda entry: sum(bool(entry[1].steps_after(other)) for _, other in run))
        gaps = [(row, label, before.between(label), f"follows {before}") for (_, before), (row, label) in pairwise(run)]
        if not any(label.opens_series for _, label in run):
            opener = api.Label(
                first.word,
                first.series,
                "1" if first.number[0].isdigit() else "I" if set(first.number) <= set("IVX") else "A",
            )
            gaps.insert(0, (row, first, [opener, *opener.between(first)], "opens its series"))
        for row, label, between, place in gaps:
            if lost := [other for other in between if not any(same(other, own) for _, own in main.present)]:
                named = f"{lost[0]} to {lost[-1]} are" if lost[1:] else f"{lost[0]} is"
                notes.find(
                    Kind.LABEL_GAP, row.first_page, heads[row.first_page], f"{label} {place}: {named} missing.", lost[0]
                )
