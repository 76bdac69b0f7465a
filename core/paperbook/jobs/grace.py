"""The grace period in which a worker declares no other worker dead.

While the database is out of reach no worker can send a heartbeat, so afterwards all of them look dead.
"""

from datetime import datetime

AFTER_CONNECTING = 1.5
"""The shortest grace period, in seconds, after the heartbeat opens a connection."""
AFTER_STARTING = 5.0
"""The longest grace period of a new worker, which cannot tell whether an outage has just ended."""


class GracePeriod:
    """Starts a grace period whenever this worker's own heartbeats were interrupted. It uses the database's clock."""

    def __init__(self, stalled_after: float) -> None:
        self._stalled_after = stalled_after
        self._last_beat: datetime | None = None
        self.seconds_left = 0.0

    def note_heartbeat(self, at: datetime, *, new_connection: bool) -> None:
        """Update `seconds_left` for a heartbeat that the database recorded at this time."""
        if self._last_beat is None:
            self.seconds_left = min(AFTER_STARTING, self._stalled_after / 2)
        gap = max(0.0, (at - (self._last_beat or at)).total_seconds())
        self._last_beat = at
        if new_connection or gap > self._stalled_after / 2:
            # TCP retries less often as an outage goes on, so other workers take longer to return from a long one.
            needed = min(gap / 2, self._stalled_after)
            self.seconds_left = max(self.seconds_left, needed, AFTER_CONNECTING if new_connection else 0)
        else:
            self.seconds_left = max(0.0, self.seconds_left - gap)
