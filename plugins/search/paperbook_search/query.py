"""Parses a search query: words, "phrases", -exclusions, OR, and a trailing * for any ending."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

from paperbook import api
from paperbook_search.words import Word, words

_TERM = re.compile(r'(?P<minus>[-−–]?)(?:["“”](?P<phrase>[^"“”]*)["“”]?|(?P<bare>[^\s"“”]+))')
MAX_QUERY_LENGTH = 500


class Term(NamedTuple):
    """One word or phrase of a query."""

    forms: tuple[tuple[str, ...], ...]
    """The alternatives that match, each a sequence of words."""
    is_prefix: bool
    """Whether the last word may have any ending."""

    def tsquery(self) -> str:
        """Return the term in Postgres's `tsquery` syntax."""
        suffix = ":*" if self.is_prefix else ""
        return "(" + " | ".join(" <-> ".join(form) + suffix for form in self.forms) + ")"

    def spans(self, page: dict[int, list[Word]]) -> Iterator[tuple[int, int]]:
        """Yield the start and end offsets of each match. `page` holds the page's words by position."""
        for form in self.forms:
            for position in page:
                matched = []
                for offset, wanted in enumerate(form):
                    by_prefix = self.is_prefix and offset == len(form) - 1
                    candidates = page.get(position + offset, ())
                    found = next(
                        (w for w in candidates if (w.text.startswith(wanted) if by_prefix else w.text == wanted)), None
                    )
                    if found is None:
                        break
                    matched.append(found)
                else:
                    yield matched[0].start, matched[-1].end


@dataclass(frozen=True)
class Query:
    """A parsed search query."""

    wanted: list[list[Term]]
    """Groups of alternatives. A page must match one term from every group."""
    excluded: list[Term]

    @classmethod
    def parse(cls, source: str) -> Self:
        """Parse what the user typed. Raises `InputError` if it is too long, or has no word to look for."""
        if len(source) > MAX_QUERY_LENGTH:
            raise api.InputError(f"A search is at most {MAX_QUERY_LENGTH} characters.")
        query, after_or = cls([], []), False
        for match in _TERM.finditer(re.sub(r'\bNOT (?=[^"“”]*(?:["“][^"”]*["”][^"“”]*)*$)', "-", source)):
            text = match["phrase"] or match["bare"] or ""
            if match[0] in ("OR", "AND"):
                after_or = match[0] == "OR" and bool(query.wanted)
            elif phrase := tuple(word.text for word in words(text.replace("-", " "))):
                exact = match["bare"] is None or len(phrase) > 1 or text.endswith("*")
                term = Term(
                    (phrase,) if exact else tuple((form,) for form in _singular_and_plural(phrase[0])),
                    text.endswith("*"),
                )
                if match["minus"]:
                    query.excluded.append(term)
                elif after_or:
                    query.wanted[-1].append(term)
                else:
                    query.wanted.append([term])
                after_or = False
        if not query.wanted:
            raise api.InputError("Give a word to look for. An exclusion alone is not enough.")
        return query

    def tsquery(self) -> str:
        """Return the query in Postgres's `tsquery` syntax."""
        wanted = ("(" + " | ".join(term.tsquery() for term in terms) + ")" for terms in self.wanted)
        return " & ".join([*wanted, *(f"!{term.tsquery()}" for term in self.excluded)])

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Return the start and end offsets in `text` of every match of a wanted term, in order."""
        page: dict[int, list[Word]] = {}
        for word in words(text):
            page.setdefault(word.position, []).append(word)
        return sorted({span for terms in self.wanted for term in terms for span in term.spans(page)})


def _singular_and_plural(word: str) -> list[str]:
    """Return an English word's possible singular and plural forms. Some are not real words, and match nothing."""
    if len(word) < 4 or not (word.isascii() and word.isalpha()):
        return [word]
    forms = {word, f"{word}s", re.sub("y$", "ies", word), re.sub("(?<=[sxh])$", "es", word)}
    return sorted(
        forms | {re.sub(ending, to, word) for ending, to in (("ies$", "y"), ("(?<=[sxh])es$", ""), ("(?<!s)s$", ""))}
    )
