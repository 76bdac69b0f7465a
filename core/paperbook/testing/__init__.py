"""For tests and benchmarks, a plugin's too: a scripted model on loopback. docs/models.md describes it."""

from paperbook.testing.script import Asked, Fault, Status
from paperbook.testing.server import ScriptedModel

__all__ = ["Asked", "Fault", "ScriptedModel", "Status"]
