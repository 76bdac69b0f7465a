"""A search as a person types it: words, "phrases", -exclusions, OR, and a * for any ending."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

from paperbook import api
from paperbook_search.words import Word, words

_TERM = re.compile(r'(?P<minus>[-−–]?)(?:["“”](?P<phrase>[^"“”]*)["“”]?|(?P<bare>[^\s"“”]+))')
LONGEST = 500


class Term(NamedTuple):
    forms: tuple[tuple[str, ...], ...]
    """Each is a run of words that will do."""
    any_ending: bool

    def tsquery(self) -> str:
        return "(" + " | ".join(" <-> ".join(form) + ":*" * self.any_ending for form in self.forms) + ")"

    def spans(self, page: dict[int, list[Word]]) -> Iterator[tuple[int, int]]:
        for form in self.forms:
            for position in page:
                run = []
                for offset, wanted in enumerate(form):
                    opening = self.any_ending and offset == len(form) - 1
                    there = page.get(position + offset, ())
                    found = next(
                        (w for w in there if (w.text.startswith(wanted) if opening else w.text == wanted)), None
                    )
                    if found is None:
                        break
                    run.append(found)
                else:
                    yield run[0].start, run[-1].end


@dataclass(frozen=True)
class Query:
    wanted: list[list[Term]]
    """A page needs one term from each of these."""
    excluded: list[Term]

    @classmethod
    def parse(cls, typed: str) -> Self:
        if len(typed) > LONGEST:
            raise api.InputError(f"A search is at most {LONGEST} characters.")
        query, either = cls([], []), False
        for match in _TERM.finditer(re.sub(r'\bNOT (?=[^"“”]*(?:["“][^"”]*["”][^"“”]*)*$)', "-", typed)):
            text = match["phrase"] or match["bare"] or ""
            if match[0] in ("OR", "AND"):
                either = match[0] == "OR" and bool(query.wanted)
            elif run := tuple(word.text for word in words(text.replace("-", " "))):
                exact = match["bare"] is None or len(run) > 1 or text.endswith("*")
                term = Term((run,) if exact else tuple((form,) for form in _numbers(run[0])), text.endswith("*"))
                if match["minus"]:
                    query.excluded.append(term)
                elif either:
                    query.wanted[-1].append(term)
                else:
                    query.wanted.append([term])
                either = False
        if not query.wanted:
            raise api.InputError("Give a word to look for. An exclusion alone is not enough.")
        return query

    def tsquery(self) -> str:
        wanted = ("(" + " | ".join(term.tsquery() for term in terms) + ")" for terms in self.wanted)
        return " & ".join([*wanted, *(f"!{term.tsquery()}" for term in self.excluded)])

    def spans(self, text: str) -> list[tuple[int, int]]:
        page: dict[int, list[Word]] = {}
        for word in words(text):
            page.setdefault(word.position, []).append(word)
        return sorted({span for terms in self.wanted for term in terms for span in term.spans(page)})


def _numbers(word: str) -> list[str]:
    """An English word in the singular and the plural. Some of the forms are no words, and so find nothing."""
    if len(word) < 4 or not (word.isascii() and word.isalpha()):
        return [word]
    forms = {word, f"{word}s", re.sub("y$", "ies", word), re.sub("(?<=[sxh])$", "es", word)}
    return sorted(
        forms | {re.sub(ending, to, word) for ending, to in (("ies$", "y"), ("(?<=[sxh])es$", ""), ("(?<!s)s$", ""))}
    )
