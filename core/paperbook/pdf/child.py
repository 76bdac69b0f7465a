"""The main loop of a child process: it runs the calls that `children` sends, until the parent closes the socket."""

import errno
import gc
import importlib
import math
import os
import pickle
import signal
import struct
import sys
from contextlib import suppress

from paperbook.errors import ChildError, PaperbookError, StoreError, for_status

LENGTH = struct.Struct("!Q")
"""The length prefix of each request and reply."""


def _run_call(call: bytes) -> bytes:
    """Run a pickled call, and return the pickled pair of its result and its error."""
    try:
        function, args = pickle.loads(call)
        return pickle.dumps((function(*args), None))
    except PaperbookError as error:
        return pickle.dumps((None, error))
    except OSError as error:  # The only files that a child touches are the store's.
        return pickle.dumps((None, StoreError(f"cannot use the store: {error.strerror or 'a file is missing'}")))
    except Exception as error:
        return pickle.dumps((None, lack_of_room(str(error)) or ChildError(for_status(error))))


def lack_of_room(message: str) -> StoreError | None:
    """Return the error for a full disk, if that is what a library's message is about."""
    causes = (os.strerror(number) for number in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG))
    return next((StoreError(f"cannot write to the store: {cause}") for cause in causes if cause in message), None)


def main() -> None:
    """Import the modules named on the command line, then serve calls on standard input and output."""
    requests, replies = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # A stray print must not land in a reply.
    for module in sys.argv[1:]:
        with suppress(Exception):  # The call that needs it will report the error.
            importlib.import_module(module)
    gc.freeze()  # What was imported stays, so the collector need not look through it again.
    gc.set_threshold(20_000)
    while header := requests.read(LENGTH.size):
        deadline, call = pickle.loads(requests.read(*LENGTH.unpack(header)))
        signal.alarm(math.ceil(deadline) + 5)  # Ends a hung call even if the parent has been killed.
        reply = _run_call(call)
        signal.alarm(0)
        replies.write(LENGTH.pack(len(reply)) + reply)
        replies.flush()


if __name__ == "__main__":
    main()
