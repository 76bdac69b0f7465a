"""Finding the passages that bear most on a question."""

import math
import re
from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple
from uuid import UUID

from paperbook import api
from paperbook_search.catalogue import catch_up
from paperbook_search.words import words

_PAGES_READ, _PASSAGE_LENGTH, _MAX_TERMS = 30, 600, 24
_COMMON_WORDS = """a about after against all also an and any are as at be been before between by can could did do does
for from had has have he her him his how i if in into is it its many me much no not of on or our papers s said say says
she should tell than that the their them then there these they this those to under us was we were what when where
whether which who whom whose why will with would you का की के को क्या कब कौन है था में से ने और"""
_COMMON = frozenset(word.text for word in words(_COMMON_WORDS))
_ENDING = re.compile(r"(?<=[a-z]{4})(?:ations?|ments?|ing|ies|ied|ed|es|e|s|y)$")
_PERSON = re.compile(r"\b(?:Mrs?|Ms|Dr|Shri|Sri|Smt|Justice|Judge)\.?\s[A-Z]|\b[A-Z][a-z]+ [A-Z]\. [A-Z][a-z]")
_MATCHES = """SELECT p.bundle_id, p.number, ARRAY(SELECT term FROM unnest(%(terms)s::text[]) term
                                               WHERE p.words @@ term::tsquery) AS terms,
                     ts_rank(p.words, %(any)s::tsquery) AS rank
              FROM search_pages p JOIN visible v ON v.id = p.bundle_id
              WHERE p.words @@ %(any)s::tsquery AND NOT v.replaced"""


class Passage(NamedTuple):
    """Some consecutive lines of a page."""

    view: api.BundleView
    page: api.Page
    text: str
    score: float


async def passages_for(desk: api.Desk, question: str, within: UUID, most: int) -> list[Passage]:
    """Return the passages, in a matter or a bundle, that have the most of a question's rarer words. Best first."""
    terms = list(dict.fromkeys(_term(word.text) for word in words(question) if word.text not in _COMMON))[:_MAX_TERMS]
    if not terms:
        raise api.InputError("Ask about something that the papers might name.")
    await catch_up(desk, within, unfinished_too=True)
    rows = await desk.sql(_MATCHES, {"terms": terms, "any": " | ".join(terms)}, within=within)
    pages_with = Counter(term for row in rows for term in row.terms)
    weights = {term: math.log(1 + (len(rows) + 1) / count) for term, count in pages_with.items()}
    best = sorted(
        rows, key=lambda row: (-sum(map(weights.__getitem__, row.terms)), -row.rank, row.bundle_id, row.number)
    )
    views = {bundle_id: await desk.open(bundle_id) for bundle_id in {row.bundle_id for row in best[:_PAGES_READ]}}
    found: dict[str, Passage] = {}
    for row in best[:_PAGES_READ]:
        view = views[row.bundle_id]
        member = view.bundle.member_at(row.number)
        in_title = sum(map(weights.__getitem__, _terms_in(member.title if member else "", weights)))
        for page in await view.pages(row.number, row.number):
            text, score = _best_lines(page.text, weights)
            score = (score + in_title / 4) * (1.2 if _could_answer(question, text, desk.dates) else 1)
            found.setdefault(text, Passage(view, page, text, score))  # A paper may be in two bundles.
    return sorted(found.values(), key=lambda passage: -passage.score)[:most]


def _term(word: str) -> str:
    """Return a word in `tsquery` syntax, with any ending if it is long enough to be told by its stem."""
    return f"{stem}:*" if len(stem := _ENDING.sub("", word)) >= 4 and stem.isalpha() else word


def _matches(word: str, term: str) -> bool:
    return word.startswith(term[:-2]) if term.endswith(":*") else word == term


def _terms_in(text: str, terms: Collection[str]) -> set[str]:
    return {term for word in words(text) for term in terms if _matches(word.text, term)}


def _could_answer(question: str, passage: str, dates: api.Dates) -> bool:
    """Return whether a passage has the kind of thing that is asked for: a date, a sum or a person."""
    if re.search(r"(?i)\b(?:when|date)\b|कब", question):
        return any(dates.find(passage))
    if re.search(r"(?i)\b(?:how much|amount|sum|price|cost)\b", question):
        return any(api.money(passage))
    return bool(re.search(r"(?i)\bwho", question) and _PERSON.search(passage))


def _best_lines(text: str, weights: Mapping[str, float]) -> tuple[str, float]:
    """Return the run of lines whose terms weigh most, with the lines around it, and that weight."""
    lines = [api.shorten(line, _PASSAGE_LENGTH).removesuffix("…") for line in text.split("\n")]
    terms = [_terms_in(line, weights) for line in lines]
    best, best_score = "", 0.0
    for hit in (index for index, own in enumerate(terms) if own):
        first = last = max(0, hit - 1)
        length = len(lines[first])
        while last + 1 < len(lines) and (last < hit or length + len(lines[last + 1]) <= _PASSAGE_LENGTH):
            length += len(lines[last := last + 1])
        counts = Counter(term for own in terms[first : last + 1] for term in own)
        score = sum(weights[term] * (1.2 - 0.2 / count) for term, count in counts.items())
        if (score := score + sum(map(weights.__getitem__, terms[hit])) / 4) > best_score:
            best, best_score = "\n".join(lines[first : last + 1]), score
    return best, best_score
