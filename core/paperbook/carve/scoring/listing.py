"""What the main document says of its annexures, in its index and its sentences, placed on the bundle's pages."""

from collections import Counter
from typing import NamedTuple

from paperbook.carve.evidence import Evidence
from paperbook.layout.contents import Entry, index_pages
from paperbook.layout.labels import Label


class Placed(NamedTuple):
    entry: Entry
    page: int | None


class Listing:
    def __init__(self, evidence: Evidence, main_ends: int) -> None:
        self._evidence = evidence
        front = evidence.pages[:main_ends]
        citations = [citation for page in front for citation in page.citations]
        self.index_pages = index_pages((page.number, page.heads_index, page.entries) for page in front)
        entries = [entry for number in self.index_pages for entry in evidence[number].entries]
        self.placed = self._place(entries)
        self.listed = {placed.entry.label.key: placed for placed in reversed(self.placed) if placed.entry.label}
        self.cited = {citation.label.key for citation in citations}
        promised = [e.label for e in entries if e.label] + [c.label for c in citations if c.attached]
        self.promised = list({label.key: label for label in promised}.values())
        """The labels that it says are attached."""
        self._described = {c.label.key: c.description for c in reversed(citations) if c.description}
        self._kins = {label.kin for label in self.promised}
        promised_keys = {label.key for label in self.promised}
        later = evidence.pages[main_ends:]
        self._first_promised = next(
            (p.number for p in later for s in p.labels if any(x.key in promised_keys for x in s.readings)), 0
        )
        self._cited_later = {c.label.key: c.page for page in reversed(later) for c in page.citations}

    def is_anothers(self, label: Label, page: int) -> bool:
        """The main document names its annexures and not this: it is its own schedule, or an annexure cites it."""
        if not self.promised or label.key in self.listed:
            return False
        if label.kin not in self._kins and page < self._first_promised:
            return True
        beyond = not any(other.steps_after(label) for other in self.promised)
        return beyond and not self.knows(label) and self._cited_later.get(label.key, page) < page

    def knows(self, label: Label) -> bool:
        return label.key in self.listed or label.key in self.cited

    def entry_on(self, page: int) -> Entry | None:
        return next((placed.entry for placed in self.placed if placed.page == page), None)

    def title(self, label: Label | None, page: int) -> str | None:
        if label is None or not label.number:
            entry = self.entry_on(page)
            return entry.description if entry and entry.label is None else None
        listed = self.listed.get(label.key)
        return (listed.entry.description if listed else None) or self._described.get(label.key)

    def _place(self, entries: list[Entry]) -> list[Placed]:
        """Through the printed numbers; or, where pages bear none, at the distance that the labels agree on."""
        seen: dict[object, list[int]] = {}
        for page in self._evidence.pages[max(self.index_pages, default=0) :]:
            for label in (label for sighting in page.labels for label in sighting.readings):
                seen.setdefault(label.key, []).append(page.number)
        pages_of: dict[str, list[int]] = {}
        for number, printed in sorted(self._evidence.printed.items()):
            pages_of.setdefault(printed.text, []).append(number)
        checkable = [(e.printed, seen[e.label.key]) for e in entries if e.label and e.printed and e.label.key in seen]
        offsets = Counter(pages[0] - int(printed) for printed, pages in checkable if printed.isdigit())
        offset = next((offset for offset, votes in offsets.most_common(1) if votes >= max(2, len(checkable) / 2)), None)

        placed, reached = [], max(self.index_pages, default=0)
        for entry in entries:
            pages = [page for page in pages_of.get(entry.printed or "", ()) if page > reached]
            if not pages and offset is not None and (entry.printed or "").isdigit():
                pages = [
                    page for page in [int(entry.printed or 0) + offset] if reached < page <= len(self._evidence.pages)
                ]
            others = (e.label.key for e in entries if e.label and entry.label and e.label.key != entry.label.key)
            if (
                pages
                and entry.label
                and entry.label.key not in seen
                and any(seen.get(o, [0])[0] == pages[0] for o in others)
            ):
                pages = []  # Its own pages are missing, and another annexure has moved up into their place.
            placed.append(Placed(entry, pages[0] if pages else None))
            reached = pages[0] if pages and entry.label and pages[0] in seen.get(entry.label.key, ()) else reached
        checks = [
            p.page in seen[p.entry.label.key] for p in placed if p.page and p.entry.label and p.entry.label.key in seen
        ]
        # An index whose pages the labels contradict was made for some other pagination.
        return placed if 2 * sum(checks) >= len(checks) else [Placed(entry, None) for entry in entries]
