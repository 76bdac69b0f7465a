"""What a reader is asked, and how it answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from paperbook.domain.envelope import Envelope
from paperbook.domain.pages import Page
from paperbook.domain.steps import Proposal, Reading, Step


@dataclass(frozen=True)
class PromptBlock:
    """Text for a zone of its own in a step's prompt."""

    name: str
    purpose: str
    """One sentence that goes before the zone: what it holds, and what it may affect."""
    text: str


@dataclass
class Usage:
    """Filled in by a reader that calls a model, whether or not the answer is any good."""

    prompt_version: str | None = None
    input_tokens: int | None = None
    cached_tokens: int | None = None
    output_tokens: int | None = None


@dataclass(frozen=True)
class ModelCall:
    """One request to a leg, for the account."""

    leg: str
    step: Step
    outcome: str
    seconds: float
    usage: Usage


@dataclass(frozen=True)
class Request:
    step: Step
    envelope: Envelope
    pages: Sequence[Page]
    """The member's pages, or one window of them. For a carve, each page's strips."""
    kinds: Mapping[str, Sequence[str]]
    """The catalogue: each kind of document, with the phrases that name it."""
    blocks: Sequence[PromptBlock]
    usage: Usage = field(default_factory=Usage)


class ReaderError(Exception):
    """This leg gave no answer, so the chain moves on. The message is shown beside an unread member."""


class TransientError(ReaderError):
    """A fault that may pass, such as a 429. The last leg of a chain is asked again."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Reader:
    """One leg of the chain, shared by all the clerks of a process."""

    carves = False
    """Whether it is asked for the carve too."""
    checked = True
    """Whether its facts are checked against the pages. Only rules that copy from them can do without."""

    def lacks(self) -> str | None:
        """What must be mended before it can be used, such as an unset key. It is quick, and calls no model."""
        return None

    def room(self, request: Request) -> int | None:
        """The tokens that this request leaves for pages. None where it takes any length."""
        return None

    async def open(self) -> None:
        """Slow preparations. Called before each request, outside its deadline."""

    async def read(self, request: Request) -> Reading | Proposal:
        """Answer one step with that step's result type, or raise `ReaderError`."""
        raise NotImplementedError

    async def close(self) -> None:
        """Called once, as the process ends."""
