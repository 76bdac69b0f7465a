"""What a reader is asked, and how it answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from paperbook.model.envelope import Envelope
from paperbook.model.pages import Page
from paperbook.model.steps import Reading, Step


@dataclass(frozen=True)
class PromptBlock:
    """Text for a zone of its own in a step's prompt."""

    name: str
    purpose: str
    """One sentence for the fixed rules: what the zone holds, and what it may affect."""
    text: str


@dataclass(frozen=True)
class Request:
    step: Step
    envelope: Envelope
    pages: Sequence[Page]
    kinds: Mapping[str, Sequence[str]]
    """The catalogue: each kind of document, with the phrases that name it."""
    blocks: Sequence[PromptBlock]


class ReaderError(Exception):
    """This leg gave no answer, so the chain moves on. The message is shown beside an unread member."""


class Reader(Protocol):
    def lacks(self) -> str | None:
        """What must be mended before this reader can be used, such as an unset key. Calls no model."""

    async def read(self, request: Request) -> Reading:
        """Answer one step with that step's result type, or raise `ReaderError`."""
