"""The date that the main document gives an annexure, against the date that the annexure bears."""

import re
from collections.abc import Iterator, Mapping

from paperbook import api
from paperbook_bundle_check.annexures import MainDocument, label_of, quote_of, same
from paperbook_bundle_check.findings import Kind, Notes

_DATED = re.compile(r"(?i)\b(?:dated|dt|dtd|of even date|bearing (?:the )?date)\b\.?:?\s*(?:as of |the |on )?$")
_COPY = re.compile(r"(?i)\bcop(?:y|ies)\b")
# What follows these is another paper, which the annexure only answers or concerns.
_ANOTHER = re.compile(r"(?i)\b(?:(?:reply|response|answer|objections?) to|against|pursuant to|challenging|under)\b")


def dates_in(text: str, dates: api.Dates) -> set[str]:
    return {found.date for found in dates.find_loosely(text)}


def check_dates(
    main: MainDocument,
    readings: Mapping[int, api.Readings],
    borne: Mapping[int, set[str]],
    dates: api.Dates,
    notes: Notes,
) -> None:
    """`borne` is every date on each member's pages, by ordinal."""
    undated, several = [], []
    for row, _ in main.present:
        said = [(page, quote, given) for page, quote, words in _said(main, row) if (given := _given(words, dates))]
        if said and row.date is None:
            undated.append(row.short_name)
        for page, quote, given in said if row.date else ():
            if any(_agree(date, row.date or "") for date in given):
                continue
            if any(_agree(date, other) for date in given for other in borne[row.ordinal] if len(other) >= len(date)):
                several.append(row.short_name)
                continue
            card = readings[row.ordinal].card
            fact = card.date if card and card.date and card.date.value == row.date else None
            message = (
                f"The main document dates {row.label} {api.date_in_words(given[0])}, "
                f"and the annexure bears {api.date_in_words(row.date or '')}."
            )
            compare = notes.quoted(fact.page, fact.quote) if fact else notes.quoted(row.first_page, None)
            notes.find(Kind.DATE_MISMATCH, page, quote, message, row.label, compare)
            break
    if undated:
        notes.not_checked.append(f"No date was read on {', '.join(undated)}, so the one given was not compared.")
    if several:
        notes.not_checked.append(
            f"The date given for {', '.join(dict.fromkeys(several))} stands in it, but is not the one read as its own."
        )


def _said(main: MainDocument, row: api.Row) -> Iterator[tuple[int, str, str]]:
    """Each place that describes this annexure alone: its page, its quote, and the words that are about it."""
    for mention in main.citing(row):
        others = [m for m in main.mentions if m.page == mention.page and m.sentence == mention.sentence]
        if all(same(other.label, mention.label) for other in others):
            yield mention.page, quote_of(mention), mention.sentence
    label = label_of(row)
    for page, entries in main.index.items():
        yield from ((page, e.words, f"copy {e.words}") for e in entries if e.label and label and same(e.label, label))


def _given(words: str, dates: api.Dates) -> list[str]:
    """The dates that it may be giving the annexure. A sentence can hold others, such as when it was served."""
    words = " ".join(words.split())
    found = list(dict.fromkeys(dates.find_loosely(words)))
    other = _ANOTHER.search(words)
    dated = [date for date in found if _DATED.search(words[: date.start]) and not (other and other.end() < date.start)]
    described = len(found) == 1 and not other and _COPY.search(words[: found[0].start])
    return [date.date for date in (*dated, *found)] if dated or described else []


def _agree(one: str, other: str) -> bool:
    return one.startswith(other) or other.startswith(one)
