"""Working something out once for each state of a bundle."""

import asyncio
import hashlib
import inspect
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

import psycopg

from paperbook.db.tables import remembered
from paperbook.plugins.interfaces import BundleView, Model

if TYPE_CHECKING:
    from paperbook.plugins.views import OpenBundle

_in_progress: WeakValueDictionary[object, asyncio.Lock] = WeakValueDictionary()


async def remember(
    view: "OpenBundle", name: str, kind: type[Model], work: Callable[[BundleView], Awaitable[Model]]
) -> Model:
    """Do what `BundleView.remember` describes."""
    if not view.status.finished:
        return await work(view)
    bundle, name = view.bundle, f"{work.__module__}:{name}"
    inputs = repr([_code(Path(inspect.getfile(work))), view.desk.dates.day_first, bundle, view.printed])
    async with _in_progress.setdefault((bundle.id, name), asyncio.Lock()):  # People who ask together share one answer.
        async with view.desk.connection() as conn:
            fingerprint, stored = await remembered.look_up(
                conn, bundle.id, name, hashlib.sha256(inputs.encode()).hexdigest()
            )
        if stored is not None:
            return kind.model_validate_json(stored)
        result = await work(view)
        with suppress(psycopg.errors.DiskFull):
            async with view.desk.connection() as conn:
                await remembered.store(conn, bundle.id, name, fingerprint, result.model_dump_json())
    return result


@cache
def _code(module: Path) -> str:
    """Identify the code that gives a result, so that an upgrade has it worked out again."""
    files = sorted(module.parent.glob("*.py")) if module.with_name("__init__.py").exists() else [module]
    return version("paperbook") + hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
