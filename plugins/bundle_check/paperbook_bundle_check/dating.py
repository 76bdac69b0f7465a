"""Checks the date that the main document states for each annexure against the date read from the annexure."""

import re
from collections.abc import Iterator, Mapping

from paperbook import api
from paperbook_bundle_check.annexures import MainDocument, label_of, quote_of
from paperbook_bundle_check.findings import FindingCollector, Kind

_DATED = re.compile(r"(?i)\b(?:dated|dt|dtd|bearing (?:the )?date)\b\.?:?\s*(?:as of |the |on )?$")
_ISSUED_ON = re.compile(
    r"(?i)(?:\b(?:sent|wrote|written|issued|passed|made)\b[^,;]* on"
    r"|\b(?:letter|order|notice|e-?mail) of|copy of (?:the|an?|my|his|her)) $"
)
# These words introduce a different document, which the annexure only answers or concerns.
_OTHER_DOCUMENT = re.compile(r"(?i)\b(?:(?:reply|response|answer|objections?) to|against|pursuant to|challenging)\b")
_IS_ANNEXED = re.compile(
    r"(?i),? (?:is|are|(?:has|have) been) (?:(?!was|were)\w+,? ){0,9}[\"“(]?$|[(\[](?:see |vide )?$"
)
_IS_A = re.compile(r"(?i)\W{0,2}(?:hereto,? )?(?:is|are) |\s*[:(–—-]|,? (?=dated)|, (?=the |an? |being )")
_NEW_CLAUSE = re.compile(r"(?i),? (?:which|who|wherein|whereby|was|were)\b|;")
_THE_SAID = re.compile(r"(?i)\bof (?:the (?:said |aforesaid |above )?|this |that )(\w+)")


def dates_in(text: str, dates: api.Dates) -> set[str]:
    """Return every date in the text, in ISO form."""
    return {found.date for found in dates.find_loosely(text)}


def check_dates(
    main: MainDocument,
    readings: Mapping[int, api.Readings],
    member_dates: Mapping[int, set[str]],
    dates: api.Dates,
    notes: FindingCollector,
) -> None:
    """Report each annexure whose date differs from the one that the main document states for it.

    `member_dates` holds every date on each member's pages, by ordinal. A stated date that appears anywhere in the
    annexure is noted as not checked, and is no finding.
    """
    undated, found_elsewhere, unclear = [], [], []
    for row, _ in main.labelled_members:
        statements = [
            (page, quote, stated)
            for page, quote, words in _descriptions(main, row, dates)
            if (stated := _stated_dates(words, dates))
        ]
        if (
            row.date
            and not statements
            and any(_has_only_other_dates(m.sentence, row.date, dates) for m in main.citations_of(row))
        ):
            unclear.append(row.short_name)
        if statements and row.date is None:
            undated.append(row.short_name)
        for page, quote, stated in statements if row.date else ():
            if any(_dates_agree(date, row.date or "") for date in stated):
                continue
            if any(
                _dates_agree(date, other)
                for date in stated
                for other in member_dates[row.ordinal]
                if len(other) >= len(date)
            ):
                found_elsewhere.append(row.short_name)
                continue
            card = readings[row.ordinal].card
            fact = card.date if card and card.date and card.date.value == row.date else None
            message = (
                f"The main document gives {row.label} the date {api.date_in_words(stated[0])}, "
                f"and the annexure bears {api.date_in_words(row.date or '')}."
            )
            compare = notes.quoted(fact.page, fact.quote) if fact else notes.quoted(row.first_page, None)
            notes.add_finding(Kind.DATE_MISMATCH, page, quote, message, row.label, compare)
            break
    if undated:
        notes.not_checked.append(f"No date was found on {', '.join(undated)}, so the one given was not compared.")
    if unclear:
        notes.not_checked.append(
            f"Another date stands beside the citation of {', '.join(unclear)}, and may not be its."
        )
    if found_elsewhere:
        names = ", ".join(dict.fromkeys(found_elsewhere))
        notes.not_checked.append(f"The date given for {names} stands in it, but is not the one taken as its own.")


def _descriptions(main: MainDocument, row: api.Row, dates: api.Dates) -> Iterator[tuple[int, str, str]]:
    """Yield (page, quote, descriptive words) for each place where the main document describes this annexure."""
    for mention in main.citations_of(row):
        words = _description(mention) if main.labels_together[mention.page, mention.before, mention.words] == 1 else ""
        if (noun := _THE_SAID.search(words)) and not dates_in(words, dates):
            # "The respondent passed an order dated …. A true copy of the said order is annexed as …"
            earlier = re.findall(rf"(?i)\b{noun[1]},? (?:dated|dt\.?) .{{0,25}}", " ".join(mention.previous.split()))
            if len(earlier) == 1:
                yield mention.page, " ".join(f"{mention.previous} {quote_of(mention)}".split()), earlier[0]
        yield mention.page, quote_of(mention), words
    if label := label_of(row):
        yield from ((page, words, words) for page, words in main.listed_by_label.matching(label))


def _description(mention: api.Mention) -> str:
    """Return the clause of the mention's sentence that describes the annexure, or "" if none does.

    The rest of the sentence may hold other dates, such as the day on which the document was served or withdrawn.
    """
    before, after = (re.sub(r"\s+", " ", words) for words in (mention.before, mention.after))
    if (verb := _IS_A.match(after)) and not before.rstrip().endswith("("):
        return _NEW_CLAUSE.split(after[verb.end() :])[0]
    if (verb := _IS_ANNEXED.search(before)) is None:
        return ""
    clause = re.split(r"(?i)(?:annexure|exhibit)\b.*?(?: and|[,;)]) ", before[: verb.start()])[-1]
    if verb[0].lstrip()[0] in "([":  # "… served a notice dated 4 March 2025 (Annexure P-1)"
        return "".join(re.findall(r"(?i)\b(?:(?:reply|response) to )?(?:\w+ ){1,3}dated [^,;]{6,20}$", clause))
    return "" if _NEW_CLAUSE.search(clause) else clause


def _stated_dates(words: str, dates: api.Dates) -> list[str]:
    """Return the dates in a description, the likeliest first; or nothing if none is worded as the document's date."""
    found, other = list(dict.fromkeys(dates.find_loosely(words))), _OTHER_DOCUMENT.search(words)
    likely = [
        date.date
        for date in found
        if (_DATED.search(before := words[: date.start]) or _ISSUED_ON.search(before))
        and (not other or other.end() > date.start or re.search(r", dated $", before))
    ]
    return likely + [date.date for date in found] if likely else []


def _has_only_other_dates(sentence: str, date: str, dates: api.Dates) -> bool:
    """Return whether the sentence has dates, and none of them agrees with `date`."""
    named = dates_in(sentence, dates)
    return bool(named) and not any(_dates_agree(other, date) for other in named)


def _dates_agree(one: str, other: str) -> bool:
    """Return whether two ISO dates are equal as far as both go: 2025-03 agrees with 2025-03-31."""
    return one.startswith(other) or other.startswith(one)
