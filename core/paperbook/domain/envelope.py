"""What a clerk is handed, and what a context provider is asked."""

from dataclasses import dataclass
from enum import StrEnum
from uuid import UUID

from paperbook.domain.bundle import Row
from paperbook.domain.steps import Card, Classification, Record

FAMILY_CONTEXT_LIMIT = 2000


class Context(StrEnum):
    """What a run was told about its filing."""

    NONE = "none"
    PARTIAL = "partial"
    FULL = "full"


class FanOut(StrEnum):
    """What one offer of a bundle's members came to."""

    WAITING_FOR_MAIN = "waiting_for_main"
    HELD = "held"
    FANNED_OUT = "fanned_out"
    ALREADY_CLAIMED = "already_claimed"
    FAILED = "failed"


class Skip(StrEnum):
    """Why a fan-out was held."""

    NO_READER = "no_reader"
    STORE_UNWRITABLE = "store_unwritable"
    CANNOT_SIGN = "cannot_sign"
    CONTEXT_MISSING = "context_missing"
    CONTEXT_FAILED = "context_failed"


class Envelope(Record):
    """One member as handed to one clerk; or, with no ordinal, a whole bundle to be carved.

    Its text is the bundle's, from `first_page` to `last_page`.
    """

    run_id: UUID
    bundle_id: UUID
    generation: int | None
    ordinal: int | None
    label: str | None
    first_page: int
    last_page: int
    fence_key: str
    """The upload's digest. No text in the upload can know it, so none can forge a marker made with it."""
    title: str | None = None
    """What the carve knew it as."""
    urgent: bool = False
    note: str | None = None
    family_context: str | None = None


@dataclass(frozen=True)
class Family:
    """What this generation knows of its main document. A step that was refused is None."""

    members: tuple[Row, ...]
    classification: Classification | None
    card: Card | None
