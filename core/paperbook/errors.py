"""Errors whose messages are written for users, their exit statuses, and helpers that word errors."""

import traceback
from difflib import get_close_matches
from enum import IntEnum
from pathlib import Path

from paperbook.domain.text import one_line


class Exit(IntEnum):
    """A command's exit status."""

    OK = 0
    FAILED = 1
    BAD_INPUT = 2
    UNREAD = 3
    """The bundle finished, but some of its members are unread."""
    INTERRUPTED = 130


class PaperbookError(Exception):
    """The base of errors whose message is shown to the user. Raised itself when the program or a service fails."""

    exit = Exit.FAILED


class InputError(PaperbookError):
    """A file, an id or an argument cannot be used. The message is shown to the user."""

    exit = Exit.BAD_INPUT


class NotFoundError(InputError):
    """The requested object does not exist, or the caller is not allowed to see it."""


class ConflictError(InputError):
    """The request conflicts with the current state, as when a name is already taken."""


class UnconfirmedError(ConflictError):
    """A change has consequences that the person has not been warned of. `warnings` has them all, as sentences."""

    def __init__(self, warnings: list[str]) -> None:
        super().__init__(" ".join(warnings))
        self.warnings = warnings


class TooLargeError(InputError):
    """An upload is over a limit."""


class LockedError(InputError):
    """A file needs a password. The message need not say whether one was given."""


class WrongPasswordError(InputError):
    """The password does not open a file."""


class ConfigError(InputError):
    """The config cannot be used. Raised at start-up, and the message is shown to the user."""


class StoreError(PaperbookError):
    """The file store refused a read or a write."""


class ChildError(PaperbookError):
    """Work in a child process raised, crashed or ran past its deadline."""


def suggest(word: str, known: list[str]) -> str:
    """Return a hint for an unknown name: the closest known name or, if none is close, the list of them all."""
    if nearest := get_close_matches(word, known, n=1, cutoff=0.55):
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {', '.join(sorted(known))}." if known else "There are none to choose from."


def for_log(error: BaseException) -> str:
    """Describe an error for the log, by its type and location. Its message is left out: it may quote a document."""
    if isinstance(error, StoreError):  # Its message is safe: only the store, a key and the system's reason.
        return f"StoreError: {error}"
    frames = traceback.extract_tb(error.__traceback__)[-4:]
    places = " < ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in reversed(frames))
    return f"{type(error).__name__} at {places}" if places else type(error).__name__


def for_status(error: BaseException) -> str:
    """Describe an error in one line, for a user who is allowed to see the bundle. It may quote a document."""
    message = one_line(str(error).partition("\n")[0])[:300]
    if isinstance(error, PaperbookError):
        return message
    return f"{type(error).__name__}: {message}" if message else type(error).__name__
