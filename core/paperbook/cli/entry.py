"""Where the command starts. It imports almost nothing, so that it is ready for a signal at once."""

import signal
import sys
from types import FrameType

_INTERRUPTED = 130  # `Exit.INTERRUPTED`, whose module takes too long to import.


def main() -> None:
    """Run the command line. From here on, a signal ends it with one line, and never with a traceback."""
    signalled = []

    def interrupt(number: int, _: FrameType | None) -> None:
        signalled.append(number)
        raise KeyboardInterrupt

    def unraisable(event: "sys.UnraisableHookArgs") -> None:
        if event.exc_type is KeyboardInterrupt:  # It came in a finaliser, which cannot pass it on: send it again.
            signal.signal(signal.SIGALRM, interrupt)
            signal.setitimer(signal.ITIMER_REAL, 0.01)
        elif not signalled:
            sys.__unraisablehook__(event)

    try:
        sys.unraisablehook = unraisable
        for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(stop) is not signal.SIG_IGN:
                signal.signal(stop, interrupt)
        from paperbook.cli import main as commands

        commands.main()
    except SystemExit:
        raise
    except BaseException as error:
        # A library that is interrupted while it is being imported may raise any error in place of the interruption.
        if not signalled and not isinstance(error, KeyboardInterrupt):
            raise
        print("paperbook: interrupted. Nothing is lost: run the command again to carry on.", file=sys.stderr)
        sys.exit(_INTERRUPTED)
