"""Tools for tests and benchmarks, including those of plugins.

This package exports a scripted model server, which docs/models.md describes. `fixtures` has pytest fixtures, and
`command` runs the `paperbook` command.
"""

from paperbook.testing.script import Asked, Fault, Status
from paperbook.testing.server import ScriptedModel

__all__ = ["Asked", "Fault", "ScriptedModel", "Status"]
