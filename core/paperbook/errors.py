"""Errors that a person is meant to read. Each names its cause, and carries an exit status."""

import traceback
from difflib import get_close_matches
from enum import IntEnum
from pathlib import Path

from paperbook.domain.text import one_line


class Exit(IntEnum):
    OK = 0
    FAILED = 1
    BAD_INPUT = 2
    UNREAD = 3
    INTERRUPTED = 130


class PaperbookError(Exception):
    """The program or a service failed."""

    exit = Exit.FAILED


class InputError(PaperbookError):
    """A file, an id or an argument cannot be used."""

    exit = Exit.BAD_INPUT


class NotFoundError(InputError):
    """What was named does not exist, or is not the caller's to see."""


class ConflictError(InputError):
    """It cannot be done as things now stand."""


class TooLargeError(InputError):
    """An upload is over a limit."""


class LockedError(InputError):
    """A PDF needs a password, and none was given."""


class ConfigError(InputError):
    """The config cannot be used. Raised at start-up."""


class StoreError(PaperbookError):
    """The file store refused a read or a write."""


class ChildError(PaperbookError):
    """Work in a child process raised, crashed or ran past its deadline."""


def suggest(word: str, known: list[str]) -> str:
    """The sentence that follows "unknown name": the nearest right one, or else all of them."""
    if nearest := get_close_matches(word, known, n=1, cutoff=0.55):
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {', '.join(sorted(known))}." if known else "There are none to choose from."


def for_log(error: BaseException) -> str:
    """An error's type and place. Its message is left out, because it may quote a document."""
    if isinstance(error, StoreError):  # It names only the store, a key and the system's reason.
        return f"StoreError: {error}"
    frames = traceback.extract_tb(error.__traceback__)[-4:]
    places = " < ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in reversed(frames))
    return f"{type(error).__name__} at {places}" if places else type(error).__name__


def for_status(error: BaseException) -> str:
    """An error in one line, for someone who may see the bundle."""
    message = one_line(str(error).partition("\n")[0])[:300]
    if isinstance(error, PaperbookError):
        return message
    return f"{type(error).__name__}: {message}" if message else type(error).__name__
