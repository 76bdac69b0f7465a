"""The date that the main document gives an annexure, against the date that the annexure bears."""

import re
from collections.abc import Iterator, Mapping

from paperbook import api
from paperbook_bundle_check.annexures import MainDocument, label_of, quote_of, same
from paperbook_bundle_check.findings import Kind, Notes

_DATED = re.compile(r"(?i)\b(?:dated|dt|dtd|bearing (?:the )?date)\b\.?:?\s*(?:as of |the |on )?$")
_OF_THE_DAY = re.compile(
    r"(?i)(?:\b(?:sent|wrote|written|issued|passed|made)\b[^,;]* on"
    r"|\b(?:letter|order|notice|e-?mail) of|copy of (?:the|an?|my|his|her)) $"
)
# What follows these is another paper, which the annexure only answers or concerns.
_ANOTHER = re.compile(r"(?i)\b(?:(?:reply|response|answer|objections?) to|against|pursuant to|challenging)\b")
_IS_ANNEXED = re.compile(
    r"(?i),? (?:is|are|(?:has|have) been) (?:(?!was|were)\w+,? ){0,9}[\"“(]?$|[(\[](?:see |vide )?$"
)
_IS_A = re.compile(r"(?i)\W{0,2}(?:hereto,? )?(?:is|are) |\s*[:(–—-]|,? (?=dated)|, (?=the |an? |being )")
_NEW_CLAUSE = re.compile(r"(?i),? (?:which|who|wherein|whereby|was|were)\b|;")
_THE_SAID = re.compile(r"(?i)\bof (?:the (?:said |aforesaid |above )?|this |that )(\w+)")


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
    undated, several, unclear = [], [], []
    for row, _ in main.present:
        said = [
            (page, quote, given) for page, quote, words in _said(main, row, dates) if (given := _given(words, dates))
        ]
        if row.date and not said and any(_differs(m.sentence, row.date, dates) for m in main.citing(row)):
            unclear.append(row.short_name)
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
                f"The main document gives {row.label} the date {api.date_in_words(given[0])}, "
                f"and the annexure bears {api.date_in_words(row.date or '')}."
            )
            compare = notes.quoted(fact.page, fact.quote) if fact else notes.quoted(row.first_page, None)
            notes.find(Kind.DATE_MISMATCH, page, quote, message, row.label, compare)
            break
    if undated:
        notes.not_checked.append(f"No date was read on {', '.join(undated)}, so the one given was not compared.")
    if unclear:
        notes.not_checked.append(
            f"Another date stands beside the citation of {', '.join(unclear)}, and may not be its."
        )
    if several:
        notes.not_checked.append(
            f"The date given for {', '.join(dict.fromkeys(several))} stands in it, but is not the one read as its own."
        )


def _said(main: MainDocument, row: api.Row, dates: api.Dates) -> Iterator[tuple[int, str, str]]:
    """Each place that describes this annexure: its page, its quote, and the words that say what it is."""
    for mention in main.citing(row):
        together = sum(
            (m.page, m.before, m.words) == (mention.page, mention.before, mention.words) for m in main.mentions
        )
        words = _description(mention) if together == 1 else ""
        if (noun := _THE_SAID.search(words)) and not dates_in(words, dates):
            # "The respondent passed an order dated …. A true copy of the said order is annexed as …"
            earlier = re.findall(rf"(?i)\b{noun[1]},? (?:dated|dt\.?) .{{0,25}}", " ".join(mention.previous.split()))
            if len(earlier) == 1:
                yield mention.page, " ".join(f"{mention.previous} {quote_of(mention)}".split()), earlier[0]
        yield mention.page, quote_of(mention), words
    label = label_of(row)
    for page, entries in main.index.items():
        yield from ((page, e.words, e.words) for e in entries if e.label and label and same(e.label, label))


def _description(mention: api.Mention) -> str:
    """A sentence has other dates too, such as that on which the paper was served or withdrawn."""
    before, after = (re.sub(r"\s+", " ", words) for words in (mention.before, mention.after))
    if (verb := _IS_A.match(after)) and not before.rstrip().endswith("("):
        return _NEW_CLAUSE.split(after[verb.end() :])[0]
    if (verb := _IS_ANNEXED.search(before)) is None:
        return ""
    clause = re.split(r"(?i)(?:annexure|exhibit)\b.*?(?: and|[,;)]) ", before[: verb.start()])[-1]
    if verb[0].lstrip()[0] in "([":  # "… served a notice dated 4 March 2025 (Annexure P-1)"
        return "".join(re.findall(r"(?i)\b(?:(?:reply|response) to )?(?:\w+ ){1,3}dated [^,;]{6,20}$", clause))
    return "" if _NEW_CLAUSE.search(clause) else clause


def _given(words: str, dates: api.Dates) -> list[str]:
    """The dates that a description may be giving its paper, the likeliest first."""
    found, other = list(dict.fromkeys(dates.find_loosely(words))), _ANOTHER.search(words)
    own = [
        date.date
        for date in found
        if (_DATED.search(before := words[: date.start]) or _OF_THE_DAY.search(before))
        and (not other or other.end() > date.start or re.search(r", dated $", before))
    ]
    return own and own + [date.date for date in found]


def _differs(sentence: str, date: str, dates: api.Dates) -> bool:
    named = dates_in(sentence, dates)
    return bool(named) and not any(_agree(other, date) for other in named)


def _agree(one: str, other: str) -> bool:
    return one.startswith(other) or other.startswith(one)
