"""Finding a member's title and kind on its slip sheet and first page. An uncertain title is left out."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import dropwhile

from paperbook.domain.pages import Line, Page
from paperbook.domain.steps import Fact
from paperbook.domain.text import shorten
from paperbook.layout import contents, label_sightings
from paperbook.layout.headings import Heading, body_size, opening_headings
from paperbook.layout.labels import label_line
from paperbook.layout.wording import is_prose, title_case

_SUBJECT = re.compile(r"(?:Sub(?:ject)?|SUB(?:JECT)?|Re|RE)\s*[:.;][\s:-]*(?=\S)")
_SUBJECT_ALONE = re.compile(r"(?i)(?:sub(?:ject)?\W{0,3}|re ?:)")
_SALUTATION = re.compile(r"(?i)(?:dear\b.{1,40}|(?:respected )?(?:sirs?|madam)\b.{0,10}|to whom it may concern.?)$")
_EMAIL_HEADER = re.compile(r"(?i)from:.*@|sent:")
_CASE_NUMBER = re.compile(r"(?i)[a-z (.)]*\b(?:petition|appeal|suit|application)\b[a-z (.)]*\bno\b.*\d{4}$")
_CONTENTS = re.compile(r"(?i)(?:master )?index|(?:table of )?contents")
# A font that extracts as gibberish fails this.
_ORDINARY_CHARACTERS = re.compile(r"[A-Za-z0-9 .,:;&/()'‘’\"“”*%₹–—-]+")
_TABLE_TITLE = re.compile(r"(?i)(?:form|proforma|list|map|table|details|summary|schedule|extract) .{8,100}(?<![,.])$")
_CONNECTING_WORDS = frozenset({"of", "for", "to", "and", "in", "on", "the", "by", "under", "from", "with"})
_MAX_TITLE_LENGTH = 240
_SUBJECT_ABOVE, _SAME_ROW, _FULL_LINE = 600, 11, 700  # thousandths of the page
_INDEX_HEADING_LINES = 4  # An "Index" heading within this many lines has no caption above it.


class FrontPages:
    """A member's first pages, from which its title and kind are read.

    `kinds` maps each kind of document to the phrases that name it. `labelled` says whether the member has a label.
    """

    def __init__(self, pages: Sequence[Page], kinds: Mapping[str, Sequence[str]], *, labelled: bool) -> None:
        self._labelled = labelled
        self._kinds = {phrase.lower(): kind for kind in reversed(list(kinds)) for phrase in kinds[kind]}
        self._kind_pattern = _any_of(tuple(self._kinds))
        self._nearby_text = "\n".join(page.text for page in pages[:4])
        self._first = pages[0]
        content = pages[1:] if label_sightings.is_slip_sheet(pages[0]) else pages
        if not labelled and content and contents.has_heading(content[0], within=_INDEX_HEADING_LINES):
            index = contents.index_of(content)  # Skip a leading index: its heading is not the document's title.
            content = list(dropwhile(lambda page: page.number in index, content)) or content
        first = next((page for page in content if page.text or page.unreadable), None)
        self.page = None if first is None or first.unreadable else first
        """The first page of the document itself. None if that page is unreadable, since a later one could mislead."""

    def title(self) -> Fact | None:
        """Return the title from the first of these sources that has one, or None."""
        if (beside_label := self._from_label()) or (page := self.page) is None:
            return beside_label
        return (
            self._from_subject_line(page)
            or self._from_kind_heading(page)
            or self._from_form_of_correspondence()
            or self._from_other_heading(page)
            or self._from_case_number(page)
        )

    @cached_property
    def _headings(self) -> list[Heading]:
        found = opening_headings(self.page, self._kind_pattern) if self.page else []
        return [heading for heading in found if _is_usable(heading)]

    @cached_property
    def _kind_heading(self) -> Heading | None:
        """The first heading that names a kind of document."""
        return next((heading for heading in self._headings if self._kind_pattern.search(heading.text)), None)

    def _from_label(self) -> Fact | None:
        """The words beside the member's label, or under it on a slip sheet (a page that holds only the label)."""
        sighting = next((s for s in label_sightings.on_page(self._first) if s.title), None) if self._labelled else None
        if sighting is None or not sighting.title:
            return None
        printed = [line for line in self._first.lines if line.text.lower() in sighting.title.lower()]
        return self._fact(sighting.title, self._first, printed or self._first.lines[:1])

    def _from_subject_line(self, page: Page) -> Fact | None:
        """Such as "Notice: Arrears of rent". A heading of three words or more is a better title than a subject."""
        subject = _subject(page)
        if not subject or not all(line.sure for line in subject):
            return None
        if self._kind_heading and len(self._kind_heading.text.split()) <= 2:
            prefix = title_case(self._kind_heading.text)
        elif not self._kind_heading and (correspondence := self._letter_or_email()):
            prefix = correspondence.value.capitalize()
        else:
            return None
        about = title_case(_SUBJECT.sub("", " ".join(line.text for line in subject), 1), self._nearby_text)
        return self._fact(f"{prefix}: {about}{'…' if Heading(subject).unfinished else ''}", page, subject)

    def _from_kind_heading(self, page: Page) -> Fact | None:
        """A heading that names a kind. One word, such as "ORDER", is joined to a longer heading that follows it."""
        if (heading := self._kind_heading) is None:
            return None
        following = next(iter(self._headings[self._headings.index(heading) + 1 :]), None)
        if len(heading.text.split()) == 1 and following and len(following.text.split()) > 4:
            value = f"{title_case(heading.text)}: {title_case(following.text, self._nearby_text)}"
            return self._fact(value, page, heading.lines + following.lines)
        return self._fact(title_case(heading.text, self._nearby_text), page, heading.lines)

    def _from_form_of_correspondence(self) -> Fact | None:
        """Just "Letter" or "Email"."""
        found = self._letter_or_email()
        return found.model_copy(update={"value": found.value.capitalize()}) if found else None

    def _from_other_heading(self, page: Page) -> Fact | None:
        heading = self._heading_without_kind(page, self._headings)
        return self._fact(title_case(heading.text, self._nearby_text), page, heading.lines) if heading else None

    def _from_case_number(self, page: Page) -> Fact | None:
        """Such as "Writ Petition No. 12 of 2024"."""
        number = next((line for line in page.lines[:12] if _CASE_NUMBER.match(line.text)), None)
        return self._fact(title_case(re.sub(r"[._…]{3,}", "___", number.text)), page, [number]) if number else None

    def kind(self, title: Fact | None) -> Fact | None:
        """Return the kind of document that the title names, or else "letter" or "email" if the layout shows that."""
        if title is None:
            return None
        # "Affidavit in support of the petition" is an affidavit, and a "Lease renewal notice" is a notice.
        head = re.split(r"(?i):| (?:of|for|to|in|on|under|by|re) ", title.value)[0]
        first = self._kind_pattern.search(title.value)
        if first is None:
            return self._letter_or_email()
        within = [match for match in self._kind_pattern.finditer(title.value) if match.start() < len(head)]
        phrase = (within or [first])[-1]["phrase"]
        return title.model_copy(update={"value": self._kinds[phrase.lower()]})

    def _letter_or_email(self) -> Fact | None:
        """Recognise an email by its headers, or a letter by its salutation."""
        for kind, pattern in (("email", _EMAIL_HEADER), ("letter", _SALUTATION)):
            for line in self.page.lines[:60] if self.page else ():
                if self.page and pattern.match(line.text):
                    return Fact(value=kind, page=self.page.number, quote=line.text)
        return None

    def _heading_without_kind(self, page: Page, headings: list[Heading]) -> Heading | None:
        """Return a heading that names no kind of document, but only if it is clearly the page's title."""
        labels = [index for index, line in enumerate(page.lines[:6]) if label_line(line.text)]
        below = page.lines[labels[0] + 1 :][:2] if labels and self._labelled else []
        if len(below) == 2 and _TABLE_TITLE.match(below[0].text) and below[0].sure and not below[1].text[0].islower():
            return Heading(below[:1])
        if not headings or _CONTENTS.fullmatch(headings[0].text) or len(headings[0].text.split()) < 3:
            return None
        first = headings[0].lines[0]
        above = [line for line in page.lines if line.top < first.top]
        under_label = bool(above) and label_line(above[-1].text) is not None
        largest = first.size >= max(line.size for line in page.lines) > 1.3 * body_size(page)
        text = headings[0].text
        sentence = re.match(r"\(?\d", text) or (text.endswith(".") and is_prose(text))
        alone = largest and len(above) <= 1 and len(text.split()) <= 8
        return headings[0] if _ORDINARY_CHARACTERS.fullmatch(text) and not sentence and (under_label or alone) else None

    @staticmethod
    def _fact(value: str, page: Page, lines: Sequence[Line]) -> Fact:
        quote = " ".join(line.text for line in lines)
        if quote not in page.text.replace("\n", " "):  # The lines are not adjacent in the PDF, as with columns.
            quote = _SUBJECT.sub("", lines[0].text, 1)
        return Fact(value=shorten(value.rstrip(" .:,"), _MAX_TITLE_LENGTH), page=page.number, quote=quote)


def _is_usable(heading: Heading) -> bool:
    """Return whether a heading can be a title: it is complete, and OCR is confident of every word."""
    words = heading.text.lower().split()
    if re.match(r"\(\w{1,3}\) |\d+\. ", heading.text) or (len(words) > 9 and not _CONNECTING_WORDS & set(words)):
        return False  # A numbered paragraph, or a row of separate things such as a web page's menu.
    from_ocr = heading.lines[0].confidence > 0
    lone_word = from_ocr and len(words) == 1 and not heading.text.isupper()  # OCR makes such words of stray marks.
    return (
        not heading.unfinished
        and len(heading.lines) <= 10
        and all(line.sure for line in heading.lines)
        and not lone_word
    )


def _subject(page: Page) -> list[Line]:
    """Return the subject line of a letter or a notice, with the lines that it wraps onto."""
    lines = [line for line in page.lines if line.top < _SUBJECT_ABOVE]
    # "Subject:" may be in a column of its own, to the left of its text.
    if prefix := next((line for line in lines if _SUBJECT_ALONE.fullmatch(line.text)), None):
        lines = [
            line._replace(text=f"Subject: {line.text}")
            if line.left > prefix.right and abs(line.top - prefix.top) < _SAME_ROW
            else line
            for line in lines
            if line is not prefix
        ]
    start = next((index for index, line in enumerate(lines) if _SUBJECT.match(line.text)), None)
    if start is None:
        return []
    subject = [lines[start]]
    for line in lines[start + 1 : start + 4]:
        last = subject[-1]
        wraps = last.right > _FULL_LINE and line.top - last.bottom < last.bottom - last.top and line.bold == last.bold
        if not wraps or last.text.endswith(".") or _SALUTATION.match(line.text) or re.match(r"\w+\.?:", line.text):
            break
        subject.append(line)
    return subject


@lru_cache(maxsize=8)
def _any_of(phrases: tuple[str, ...]) -> re.Pattern[str]:
    """Compile a pattern that matches any of the phrases or its plural, preferring the longest."""
    longest_first = sorted(filter(None, phrases), key=len, reverse=True)
    return re.compile(rf"(?<!\w)(?P<phrase>{'|'.join(map(re.escape, longest_first))})s?(?!\w)", re.IGNORECASE)
