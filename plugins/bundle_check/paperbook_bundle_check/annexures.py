"""Checks the annexures that the main document cites or lists against the members that the bundle has.

Only the main document's pages are searched for mentions, so an annexure's references to its own annexures never count.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Generic, TypeVar

from paperbook import api
from paperbook_bundle_check.findings import FindingCollector, Kind
from paperbook_bundle_check.paging import PageSummary

T = TypeVar("T")


def label_of(row: api.Row) -> api.Label | None:
    """Return the member's parsed label, or None if it has none that can be parsed."""
    return parsed[0] if (parsed := api.Label.parse(row.label)) else None


def labels_match(one: api.Label, other: api.Label) -> bool:
    """Return whether two labels refer to the same annexure.

    The word may differ when both have a series ("Exhibit P-1" matches "Annexure P-1"). A label also matches its parts:
    F matches F-1 and F-2.
    """
    if one.key == other.key or (one.series and one.key[1:] == other.key[1:]):
        return True
    pairs = ((parent, part) for parent, part in ((one, other), (other, one)) if parent.kin == part.kin)
    return any(part.series.rstrip("/(.-") == f"{parent.series}-{parent.number}".lstrip("-") for parent, part in pairs)


class ByLabel(Generic[T]):
    """Things that have labels, from which those that match a label are found without trying them all."""

    def __init__(self, things: Iterable[tuple[api.Label, T]]) -> None:
        self._things = list(things)
        self._places: dict[object, list[int]] = {}
        for at, (label, _) in enumerate(self._things):
            whole, part, *same = self._keys(label)
            for key in (("whole", whole), ("part", part), *same):
                self._places.setdefault(key, []).append(at)

    def matching(self, label: api.Label) -> list[T]:
        """Return, in order, the things whose labels `labels_match` this one."""
        whole, part, *same = self._keys(label)
        near = {at for key in (("part", whole), ("whole", part), *same) for at in self._places.get(key, ())}
        return [self._things[at][1] for at in sorted(near) if labels_match(self._things[at][0], label)]

    @staticmethod
    def _keys(label: api.Label) -> tuple[object, ...]:
        return f"{label.series}-{label.number}".lstrip("-"), label.series.rstrip("/(.-"), label.key, label.key[1:]


def quote_of(mention: api.Mention) -> str:
    """Return the mention's sentence, cut to whole words within 200 characters on each side."""
    before, after = mention.before[-200:], mention.after[:200]
    before = before.partition(" ")[2] if before != mention.before else before
    after = after.rpartition(" ")[0] if after != mention.after else after
    return " ".join(f"{before}{mention.words}{after}".split())


class MainDocument:
    """The main document's mentions of annexures and its own index, with the labels of the bundle's other members."""

    def __init__(self, bundle: api.Bundle, pages: Sequence[api.Page], readings: api.Readings) -> None:
        self.pages = pages
        self.index = api.index_of(pages)
        self.labelled_members = [(row, label) for row in bundle.members[1:] if (label := label_of(row))]
        # The impugned order is part of the main document, but the exhibits that it mentions are the lower court's.
        sections = readings.segment.sections if readings.segment else []
        orders = [range(s.page, s.last_page + 1) for s in sections if re.match("(?i)impugned", s.heading)]
        found = [mention for mention in api.mentions(pages) if mention.page not in self.index]
        self.mentions = [
            mention._replace(anothers=True)
            if any(mention.page in order for order in orders) and not mention.attached
            else mention
            for mention in found
        ]
        self.mentions_by_label = ByLabel((mention.label, mention) for mention in self.mentions)
        self.labels_together = Counter((m.page, m.before, m.words) for m in self.mentions)
        """How many labels each list or range names."""
        listed = ((page, entry) for page, entries in self.index.items() for entry in entries)
        self.listed_by_label = ByLabel((entry.label, (page, entry.words)) for page, entry in listed if entry.label)
        self._members_by_label = ByLabel((label, row) for row, label in self.labelled_members)
        self._bare_numbers: dict[str, set[str]] = {}
        self._misread: dict[str, bool] = {}

    def citations_of(self, row: api.Row) -> list[api.Mention]:
        """Return the mentions of this member, except those that refer to another document's annexure."""
        label = label_of(row)
        return [m for m in self.mentions_by_label.matching(label) if not m.anothers] if label else []

    def has_label(self, label: api.Label) -> bool:
        """Return whether a member, or a part of the main document (such as a contract's schedule), has this label."""
        return bool(self._members_by_label.matching(label)) or label.key in self._heading_labels

    @cached_property
    def _heading_labels(self) -> set[object]:
        """The keys of the labels that appear as headings inside the main document."""
        in_sentences = {(mention.page, mention.label.key) for mention in self.mentions if mention.before.strip()}
        return {
            parsed[0].key
            for page in self.pages[1:]
            for index, line in enumerate(page.lines)
            if page.number not in self.index and len(line.text) < 80 and (parsed := api.Label.parse(line.text))
            if (page.number, parsed[0].key) not in in_sentences and not re.match(r"\W*[a-z]|\.", parsed[1])
            if index < 4 or not parsed[1]
        }

    def may_have_missed(self, label: api.Label) -> bool:
        """Return whether the main document may cite `label` in a form that was not recognised as a mention.

        That is so if its series and number appear without the word, as in [JS3/4-9]; if the text is in Hindi and the
        label is not; or if OCR misread the number after the label's word.
        """
        if label.series and label.series not in self._bare_numbers:
            without_word = re.compile(rf"\b{re.escape(label.series)}[-/ ]?(?=((\w+)(?:[./(-]\w+\)?)*))")
            texts = (page.text for page in self.pages if page.number not in self.index)
            self._bare_numbers[label.series] = {
                n for text in texts for found in without_word.findall(text) for n in found
            }
        if label.word not in self._misread:
            text = "".join(page.text for page in self.pages[:5])
            hindi = len(re.findall("[\u0900-\u097f]", text)) > len(text) / 3
            misread = re.compile(rf"(?i){re.escape(label.word)}[\s-]{{0,3}}[|॥!\]]")
            scans = (page.text for page in self.pages if page.source != "text_layer")
            self._misread[label.word] = (hindi and label.word.isascii()) or any(map(misread.search, scans))
        return label.number in self._bare_numbers.get(label.series, ()) or self._misread[label.word]


def _page_with_label(label: api.Label, summaries: Sequence[PageSummary]) -> int | None:
    """Return the first of these pages that has `label` alone on a line, which suggests a missed cut; or None."""
    return next((page.number for page in summaries if any(other.key == label.key for other in page.labels)), None)


def _inside_another(label: api.Label, page: int) -> str:
    return f"{label} is not a separate document, but PDF {page} bears its label. Check the split."


def check_cited(main: MainDocument, summaries: Sequence[PageSummary], notes: FindingCollector) -> None:
    """Report the labels that the main document cites and no document has."""

    def series(label: api.Label) -> tuple[str, str]:
        return label.kin, label.series

    bundle_series = {series(label) for _, label in main.labelled_members} | {
        series(m.label) for m in main.mentions if m.attached
    }
    bundle_series |= {series(entry.label) for entries in main.index.values() for entry in entries if entry.label}
    by_label: dict[object, list[api.Mention]] = {}
    for mention in main.mentions:
        by_label.setdefault(mention.label.key, []).append(mention)
    skipped = []
    for mentions in by_label.values():
        label = mentions[0].label
        if main.has_label(label):
            continue
        direct = [mention for mention in mentions if not mention.anothers]
        attached = [mention for mention in direct if mention.attached]
        # One mention that assigns the label to another document rules it out, since later mentions may omit that.
        # A statement that it is attached overrides this.
        if attached or (len(direct) == len(mentions) and (series(label) in bundle_series or label.kin == "Annexure")):
            first = (attached or direct)[0]
            message = f"The main document cites {label}, and no document has that label."
            if page := _page_with_label(label, summaries[len(main.pages) :]):
                message += f" PDF {page} bears it, inside another document: check the split."
            notes.add_finding(Kind.CITED_BUT_ABSENT, first.page, quote_of(first), message, label)
        else:
            skipped.append(f"{label} (PDF {mentions[0].page})")
    if skipped:
        listed = api.shorten(", ".join(skipped), 600)
        notes.not_checked.append(f"These seem to belong to other papers, and were not looked for: {listed}.")


def check_listed(main: MainDocument, summaries: Sequence[PageSummary], notes: FindingCollector) -> None:
    """Report the entries of the bundle's own index that have no member, or whose pages run past the bundle's end."""
    if not main.index:
        notes.not_checked.append("The bundle has no index of its own that could be read, so no list was compared.")
    numbers = [int(printed.text) for printed in notes.printed.values() if printed.text.isdigit()]
    unlabelled, cited = 0, {mention.label.key for mention in main.mentions}
    for page, entries in main.index.items():
        listed = {m.label.key: m for m in api.mentions([p for p in main.pages if p.number == page]) if not m.anothers}
        labels = {entry.label.key: (entry.label, entry.words) for entry in entries if entry.label}
        # In an entry that reads only "Annexure 59", the number is the page on which the annexures begin.
        labels = {
            key: entry for key, entry in labels.items() if not re.fullmatch(r"\w+ \d\d+", entry[1]) or key in cited
        }
        labels |= {
            key: (m.label, m.words) for key, m in listed.items() if key not in labels and len(m.words.split()) > 2
        }
        for label, words in labels.values():
            if main.has_label(label):
                continue
            if inside := _page_with_label(label, summaries[len(main.pages) :]):
                notes.not_checked.append(_inside_another(label, inside))
            else:
                message = f"The bundle's index lists {label}, and no document has that label."
                notes.add_finding(Kind.LISTED_BUT_ABSENT, page, words, message, label)
        for entry in entries:
            last = int(entry.printed) + entry.length - 1 if entry.printed and entry.printed.isdigit() else 0
            # Unnumbered pages may follow the last numbered one, so count them too.
            last_number = max(numbers) + notes.bundle.pages - max(notes.printed) if numbers else notes.bundle.pages
            beyond = last > max(last_number, notes.bundle.pages) and not (1900 < last < 2100 and last > 2 * last_number)
            if beyond and (entry.label is None or main.has_label(entry.label)):  # A row may also end in a year.
                message = f"The bundle's index lists pages up to {last} for it, and the bundle ends before that."
                kind = Kind.PAGE_GAP if entry.label else Kind.LISTED_BUT_ABSENT
                notes.add_finding(kind, page, entry.words, message, entry.label)
            if entry.label is None:
                unlabelled += 1
    if unlabelled:
        notes.not_checked.append(
            f"Entries of the index that have no label ({unlabelled}) were checked only for lying beyond the last page."
        )


def check_present(main: MainDocument, summaries: Sequence[PageSummary], notes: FindingCollector) -> None:
    """Report the labelled members that the main document never cites."""
    uncertain = []
    for row, label in main.labelled_members:
        # A tab is only a divider, which the record's contents list by its number.
        if label.kin == "Tab" or main.mentions_by_label.matching(label):
            continue
        if main.may_have_missed(label):
            uncertain.append(row.short_name)
            continue
        message = f"{row.label} is in the bundle, and the main document's text never cites it."
        notes.add_finding(
            Kind.PRESENT_BUT_UNCITED, row.first_page, summaries[row.first_page - 1].head, message, row.label
        )
    if uncertain:
        notes.not_checked.append(
            f"The main document may cite these in words that were not read: {', '.join(uncertain)}."
        )
    if unlabelled := [str(row.ordinal) for row in notes.bundle.members[1:] if label_of(row) is None]:
        notes.not_checked.append(
            f"A document with no numbered label cannot be matched to a citation: {', '.join(unlabelled)}."
        )


def check_series(main: MainDocument, summaries: Sequence[PageSummary], notes: FindingCollector) -> None:
    """Report gaps in each series of labels, such as P-3 followed by P-5."""
    by_series: dict[tuple[str, str], list[tuple[api.Row, api.Label]]] = {}
    for row, label in main.labelled_members:
        by_series.setdefault((label.kin, label.series), []).append((row, label))
    for members in by_series.values():
        for row, position, skipped in _gaps(members):
            previous = notes.bundle.members[row.ordinal - 1]
            missing = [label for label in skipped if not main.has_label(label)]
            inside = {
                label: at
                for label in missing
                if (at := _page_with_label(label, summaries[previous.first_page - 1 : row.first_page]))
            }
            notes.not_checked += (_inside_another(label, page) for label, page in inside.items())
            if missing := [label for label in missing if label not in inside]:
                named = f"{missing[0]} to {missing[-1]} are" if len(missing) > 1 else f"{missing[0]} is"
                message = f"{row.label} {position}: {named} missing."
                notes.add_finding(
                    Kind.LABEL_GAP, row.first_page, summaries[row.first_page - 1].head, message, missing[0]
                )


def _gaps(members: Sequence[tuple[api.Row, api.Label]]) -> Iterator[tuple[api.Row, str, list[api.Label]]]:
    """Yield members of one series, each with a phrase for its position and the labels skipped just before it."""
    row, first = members[0]
    if not any(label.opens_series for _, label in members):
        number = "1" if first.number[0].isdigit() else "I" if set(first.number) <= set("IVX") else "A"
        opener = api.Label(first.word, first.series, number)
        yield row, "opens its series", [opener, *opener.between(first)]
    for (_, before), (row, label) in pairwise(members):
        if not (label.number == "I" and before.number < "G"):  # That is the first of a series in Roman numerals.
            yield row, f"follows {before}", before.between(label)
