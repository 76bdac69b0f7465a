"""Building a step's prompt.

The order is: fixed rules, document, note, family context, step-specific blocks, and the step's instruction. A member's
three requests therefore share a prefix, which a server can cache for the second and the third.
"""

import hmac
import logging
import re
from functools import cache
from importlib.resources import files
from string import Template
from typing import NamedTuple

from paperbook.domain.reader import Request
from paperbook.domain.steps import Step
from paperbook.domain.text import one_line, page_range, printable

log = logging.getLogger(__name__)

# A zone's delimiters, and the control tokens that a server would obey even inside a message.
_CONTROL_SEQUENCE = re.compile(r"<(?=<|[|｜]|/?s>|(?:start|end)_of_turn>)|>(?=>)|\[(?=/?INST\])")


class Prompt(NamedTuple):
    """A step's system and user messages, and the versions of the prompt files that they were built from."""

    system: str
    user: str
    version: str


@cache
def _load_prompt(name: str) -> tuple[str, str]:
    """Return a prompt file's text and version. The version is in the file's name, and must rise with any change."""
    (file,) = (file for file in (files(__package__) / "prompts").iterdir() if file.name.startswith(f"{name}."))
    return file.read_text(encoding="utf-8").strip(), file.name.removesuffix(".txt")


def build(request: Request, *, day_first: bool) -> Prompt:
    """Build the prompt for a request. `day_first` is the firm's order of day and month, if the request has none."""
    envelope = request.envelope
    (rules, rules_version), (instruction, instruction_version) = _load_prompt("rules"), _load_prompt(request.step)
    first, last = (request.pages[0].number, request.pages[-1].number) if request.pages else (0, 0)

    document = "\n".join(f"[page {page.number}]\n{page.text}" for page in request.pages)
    parts = [_zone(envelope.fence_key, "document", document)]
    for name, text in (("note", envelope.note), ("family_context", envelope.family_context)):
        if text:
            parts.append(_zone(envelope.fence_key, name, text))
    if envelope.label:
        parts.append(f"The bundle labels this document: {_escape(envelope.label)}")
    if (first, last) != (envelope.first_page, envelope.last_page):
        all_pages = page_range(envelope.first_page, envelope.last_page)
        parts.append(f"You were shown pages {page_range(first, last)} of a document that runs over pages {all_pages}.")
    for block in request.blocks:
        name = re.sub(r"\W", "_", block.name)
        parts.append(f"{one_line(block.purpose)}\n{_zone(envelope.fence_key, name, block.text)}")
    order = "day first" if (day_first if request.day_first is None else request.day_first) else "month first"
    parts.append(
        Template(instruction).substitute(kinds=", ".join(request.kinds), date_order=order, first=first, last=last)
    )
    return Prompt(rules, "\n\n".join(parts), f"{rules_version}+{instruction_version}")


def log_missing_context(request: Request) -> None:
    """Log which of the note, the family context and the style guide are missing from a request's prompt."""
    envelope = request.envelope
    present = {"note": envelope.note, "family_context": envelope.family_context}
    if request.step is Step.CARD:
        present["style_guide"] = next((block.text for block in request.blocks if block.name == "style_guide"), None)
    if absent := [name for name, text in present.items() if not text]:
        log.info("the %s prompt of run %s has no %s", request.step, envelope.run_id, ", ".join(absent))


def _zone(key: str, name: str, text: str) -> str:
    """Wrap untrusted text in delimiters that carry a keyed hash, so that the text cannot forge them."""
    content = _escape(text)
    marker = hmac.digest(key.encode(), f"{name}\0{content}".encode(), "sha256").hex()[:16]
    return f"<<<{name} {marker}>>>\n{content}\n<<<end {name} {marker}>>>"


def _escape(text: str) -> str:
    """Remove control characters, and break up delimiters and control tokens by inserting a space."""
    text = printable(text)
    return _CONTROL_SEQUENCE.sub(r"\g<0> ", text) if "<" in text or ">>" in text or "INST]" in text else text
