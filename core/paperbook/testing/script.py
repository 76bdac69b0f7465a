"""What a script is shown, what it may answer, and the answer that it gets for nothing."""

import re
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple

_ZONE = re.compile(r"^<<<(\w+) (\w+)>>>\n(.*?)\n<<<end \1 \2>>>$", re.DOTALL | re.MULTILINE)
_PAGE = re.compile(r"^\[page (\d+)\]\n?", re.MULTILINE)
_RULES = re.compile(r"^rules: starts (?:a document|(.*?)) \(", re.MULTILINE)
_LABEL = re.compile(r"(?i)annex|exhibit|appendix")


class Fault(StrEnum):
    HANG = "hang"
    DRIP = "drip"
    RESET = "reset"
    HTML = "html"
    ERROR_BODY = "error_body"
    EMPTY_CHOICES = "empty_choices"
    REFUSAL = "refusal"
    CUT_OFF = "cut_off"
    BROKEN_JSON = "broken_json"


class Status(NamedTuple):
    """An HTTP status in place of an answer, with any headers, such as `{"Retry-After": "2"}`."""

    code: int
    headers: dict[str, str] | None = None


@dataclass(frozen=True)
class Asked:
    """One request."""

    body: dict[str, Any]
    headers: dict[str, str]
    at: float
    """When it came, by `time.monotonic`."""

    @property
    def step(self) -> str:
        return str(self.body["response_format"]["json_schema"]["name"])

    @cached_property
    def prompt(self) -> str:
        return "\n".join(message["content"] for message in self.body["messages"])

    @cached_property
    def zones(self) -> dict[str, str]:
        return {name: content for name, _, content in _ZONE.findall(self.prompt)}

    @cached_property
    def pages(self) -> dict[int, str]:
        parts = _PAGE.split(self.zones["document"])[1:]
        pages: dict[int, str] = {}
        for number, text in zip(parts[::2], parts[1::2], strict=True):
            pages[int(number)] = pages.get(int(number), "") + text.removesuffix("\n")
        return pages

    def answer(self, **changes: Any) -> dict[str, Any]:
        """A sound answer, with any fields changed. It agrees with the rules, and its title is the first line."""
        return self._carve() | changes if self.step == "carve" else self._reading() | changes

    def _carve(self) -> dict[str, Any]:
        starts = {number: found[1] for number, text in self.pages.items() if (found := _RULES.search(text))}
        firsts = sorted({min(self.pages), *starts})
        lasts = [first - 1 for first in firsts[1:]] + [max(self.pages)]
        members = [
            {"first_page": first, "last_page": last, "label": starts.get(first), "title": None}
            for first, last in zip(firsts, lasts, strict=True)
        ]
        return {"continues": firsts[0] not in starts, "members": members}

    def _reading(self) -> dict[str, Any]:
        lines = ((number, line) for number, text in self.pages.items() for line in text.split("\n"))
        page, line = next(((n, line[:200]) for n, line in lines if len(line) > 5 and not _LABEL.match(line)), (0, ""))
        cited = {"page": page, "quote": line}
        if self.step == "classify":
            return {"kind": None, "suggested_name": line or None, "language": "en", "possibly_privileged": None}
        if self.step == "segment":
            return {"sections": [cited | {"heading": line}] if line else []}
        nothing: dict[str, Any] = {"date": None, "parties": [], "amounts": [], "events": [], "significance": None}
        return nothing | {"title": cited | {"value": line} if line else None, "summary": "A scripted summary."}
