"""Generates fictional Supreme Court paper books from a seed, each with its correct carve.

A book has a cover, an index, a listing proforma from page `A1`, a synopsis from page `B`, the impugned order from page
1, the petition and affidavit, the annexures, and then applications and the vakalatnama.
"""

import datetime
import random
from dataclasses import dataclass, field
from pathlib import Path

from paperbook.demo.markup import type_line
from paperbook.demo.typist import BOTTOM, LEFT, RIGHT, Typist, wrap

_NAMES = ("Meera Kulkarni", "Tarun Bhasin", "Sagar Agro Mills", "Leela Nambiar", "Deccan Looms Limited")
_SUBJECTS = ("the arrears of rent", "the transfer of the licence", "the boundary wall", "the supply of water")
_SENTENCES = (
    "The authority did not hear the other side before it made up its mind on the question.",
    "It is not in dispute that the amount was paid in full and within the time that was allowed.",
    "The record shows that the officer visited the site and found nothing out of order there.",
    "No reason has been given for the delay, although several reminders were sent by post.",
    "The terms on which the parties had agreed were set down in writing and signed by both of them.",
)
_LABELS = ("ANNEXURE {}-{}", "ANNEXURE-{}/{}", "Annexure {}-{}", "ANNEXURE - {} {}", "Annexure {}/{}")
_SUPREME = "IN THE SUPREME COURT OF INDIA"
_HIGH = "IN THE HIGH COURT OF VINDHYACHAL AT AMRAPUR"


@dataclass
class GroundTruth:
    """The correct answers for a generated paper book."""

    members: list[tuple[int, str | None, str | None]] = field(default_factory=list)
    """Each member's first page, label and date."""
    printed: dict[int, str] = field(default_factory=dict)
    """The printed page numbers, by PDF page."""
    entries: list[tuple[str, int]] = field(default_factory=list)
    """Each entry of the book's own index, with its first PDF page."""


def write_paper_book(file: Path, seed: int, annexures: int = 7) -> GroundTruth:
    """Write the paper book for `seed` to `file`, and return its correct answers."""
    first = _Book(seed, annexures, GroundTruth())  # A first pass finds the page numbers that the index prints.
    book = _Book(seed, annexures, first.truth)
    book.typist.save(file)
    return book.truth


class _Book:
    """One typesetting pass over a paper book. Its index is printed from `known`, the previous pass's result."""

    def __init__(self, seed: int, annexures: int, known: GroundTruth) -> None:
        self._rng = rng = random.Random(seed)
        self.typist, self.truth = Typist(), GroundTruth()
        self._parties = rng.sample(_NAMES, 2)
        self._label_format = rng.choice(_LABELS)
        self._label_position = rng.choice(("right", "right", "centre", "slip", "running"))
        self._series = rng.choice("PPPR")
        days = sorted(datetime.date(2021, 1, 1) + datetime.timedelta(rng.randrange(1200)) for _ in range(annexures))
        kinds = [rng.choice(("letter", "notice", "agreement", "order")) for _ in days]
        kinds[rng.randrange(1, annexures)] = "writ petition"
        papers = list(zip(kinds, days, strict=True))

        self.truth.members.append((1, None, None))
        self._main_document(known, papers)
        # Sometimes one annexure has no label on its pages, and only the index identifies it.
        unlabelled = rng.choice([0, 0, rng.randrange(2, annexures + 1)])
        for number, (kind, day) in enumerate(papers, 1):
            self._annexure(number, kind, day, labelled=number != unlabelled)
        listed = rng.random() < 0.7
        for title in rng.sample(
            ("condonation of delay", "exemption from filing a certified copy"), rng.randrange(1, 3)
        ):
            self._trailing(f"Application for {title}", listed)
        self._trailing("Vakalatnama", listed)
        self._number_pages()

    def _type(self, *lines: str) -> None:
        for line in lines:
            type_line(self.typist, line, leading=1.9)

    def _new_page(self, entry: str | None = None) -> int:
        """Start a page, list it in the index if `entry` is given, and return its PDF page number."""
        self.typist.new_page()
        if entry:
            self.truth.entries.append((entry, len(self.typist.pages)))
        return len(self.typist.pages)

    def _prose(self, minimum: int, maximum: int) -> None:
        """Typeset a random number of numbered filler paragraphs."""
        for number in range(1, self._rng.randint(minimum, maximum) + 1):
            self._type(f"{number}. {' '.join(self._rng.sample(_SENTENCES, 2))}")

    def _caption(self, court: str, case: str, title: str) -> None:
        sides = (
            f"{self._parties[0].upper()} >> … Petitioner",
            "^ Versus",
            f"{self._parties[1].upper()} >> … Respondent",
        )
        self._type(f"# {court}", f"^ {case}", "", "| IN THE MATTER OF:", *sides, "", "", f"# {title}", "")

    def _main_document(self, known: GroundTruth, papers: list[tuple[str, datetime.date]]) -> None:
        case = "Special Leave Petition (Civil) No. 8812 of 2025"
        self._new_page()
        self._caption(_SUPREME, case, "PAPER BOOK")
        self._type("^ (For index, please see inside)")
        self._index(known)
        self._proforma = self._new_page("Listing proforma")
        self._type("# PROFORMA FOR FIRST LISTING", "| Nature of matter: Civil")
        self._new_page()
        self._type("| Date of the impugned order: as stated", "| Similar matters pending: None")
        self._synopsis = self._new_page("Synopsis and list of dates")
        self._type("# SYNOPSIS", "")
        self._prose(8, 16)
        self._order = self._new_page("Impugned order of the High Court")
        self._caption(_HIGH, "Writ Petition No. 301 of 2024", "JUDGMENT")
        self._prose(6, 12)
        self._new_page("Special leave petition with affidavit")
        self._caption(_SUPREME, case, "PETITION UNDER ARTICLE 136 OF THE CONSTITUTION")
        for number, (kind, day) in enumerate(papers, 1):
            cites = f"A true copy of the {kind} dated {day:%d.%m.%Y} is annexed hereto and marked as"
            self._type(f"{number}. {self._rng.choice(_SENTENCES)} {cites} {self._label(number)}.")
        self._new_page()
        self._caption(_SUPREME, case, "AFFIDAVIT")
        self._prose(2, 3)

    def _index(self, known: GroundTruth) -> None:
        """Typeset the index. It always takes two pages, so filling it in on the second pass moves no other page."""
        typist, half = self.typist, len(known.entries) // 2
        ends = [first - 1 for _, first in known.entries[1:]] + [max(known.printed, default=0)]
        rows = list(enumerate(zip(known.entries, ends, strict=False), 1))
        for part in (rows[:half], rows[half:]):
            self._new_page()
            if len(typist.pages) == 2:
                self._type("# INDEX", "", "Sl. No. Particulars of documents >> Pages", "===")
            for serial, ((particulars, first), last) in part:
                typist.put(f"{serial}.", LEFT, typist.y, size=12)
                pages = dict.fromkeys(known.printed[page] for page in (first, last))
                typist.put("-".join(pages), RIGHT, typist.y, size=12, align="right")
                for line in wrap(particulars, RIGHT - LEFT - 130, "R", 12):
                    typist.put(line, LEFT + 36, typist.y, size=12)
                    typist.y += 15
                typist.y = min(typist.y + 12, BOTTOM)

    def _label(self, number: int) -> str:
        return self._label_format.format(self._series, number)

    def _annexure(self, number: int, kind: str, day: datetime.date, *, labelled: bool) -> None:
        first = self._new_page(f"{self._label(number)}: A true copy of the {kind} dated {day:%d.%m.%Y}")
        self.truth.members.append((first, f"Annexure {self._series}-{number}", None if "writ" in kind else str(day)))
        label = self._label(number) + (" (Colly)" if self._rng.random() < 0.15 else "")
        if labelled and self._label_position == "slip":
            self.typist.put(label, (LEFT + RIGHT) / 2, 400, "B", 20, "centre")
            self._new_page()
        self._body(kind, day)
        if self._rng.random() < 0.8:
            self._type("", "^ // TRUE COPY //")
        if labelled and self._label_position != "slip":
            for page in range(first, len(self.typist.pages) + 1 if self._label_position == "running" else first + 1):
                x = (LEFT + RIGHT) / 2 if self._label_position == "centre" else RIGHT
                self.typist.put(
                    label, x, 62, "B", 13, "centre" if self._label_position == "centre" else "right", page=page
                )

    def _body(self, kind: str, day: datetime.date) -> None:
        subject = self._rng.choice(_SUBJECTS)
        dated = self._rng.choice((f"Dated: {day:%d.%m.%Y}", f"Date: {day.day} {day:%B %Y}"))
        if kind == "letter":
            self._type(
                f"> {dated}", "", "| To", f"| {self._parties[1]}", "", f"| Subject: Concerning {subject}", "", "| Sir,"
            )
        elif kind == "order":
            self._caption("BEFORE THE RENT TRIBUNAL AT AMRAPUR", "Appeal No. 12 of 2021", "ORDER")
            self._type(f"| {dated}")
        elif kind == "writ petition":
            self._lower_court_petition()
        else:
            self._type(f"# {kind.upper()} CONCERNING {subject.upper()}", "", f"| {dated}", "")
        self._prose(2, 12)

    def _lower_court_petition(self) -> None:
        """Typeset an annexed petition with its own index and annexures, whose labels can clash with the bundle's."""
        inner = range(1, self._rng.randint(2, 5) + 1)
        self._caption(_HIGH, "Writ Petition No. 301 of 2024", "WRIT PETITION UNDER ARTICLE 226")
        self._type("# INDEX", *(f"{n}. Annexure P-{n}: Copy of a letter >> {n + 2}" for n in inner))
        self._new_page()
        self._type(*(f"{n}. A copy of the letter is annexed as Annexure P-{n}." for n in inner))
        for number in inner:
            self._new_page()
            self._type("", f"> ANNEXURE P-{number}", "", "| Sir,")
            self._prose(1, 3)

    def _trailing(self, title: str, listed: bool) -> None:
        """Typeset an unlabelled member after the annexures. It is in the index only if `listed`."""
        self.truth.members.append((self._new_page(title if listed else None), None, None))
        self._caption(_SUPREME, "I.A. No. ____ of 2025", title.upper())
        self._prose(1, 6)

    def _number_pages(self) -> None:
        """Print the page numbers. One random page is numbered as a late insertion, such as 12A."""
        last, printed = len(self.typist.pages), self.truth.printed
        printed |= {page: f"A{page - self._proforma + 1}" for page in range(self._proforma, self._synopsis)}
        printed |= {page: chr(ord("B") + page - self._synopsis) for page in range(self._synopsis, self._order)}
        inserted, number = self._rng.randrange(self._order + 3, last), 0
        for page in range(self._order, last + 1):
            if page != inserted:
                number += 1
            printed[page] = f"{number}A" if page == inserted else str(number)
        x, y = self._rng.choice(((RIGHT + 20, 38), ((LEFT + RIGHT) / 2, 38), ((LEFT + RIGHT) / 2, 808)))
        for page, text in printed.items():
            self.typist.put(text, x, y, size=14, align="centre", page=page)
