"""The `model_calls` table, which records the time and tokens of each request to a model."""

from collections.abc import Sequence
from uuid import UUID

from psycopg.types.json import Jsonb

from paperbook.db.connection import Connection, fetch_all
from paperbook.domain.reader import ModelCall
from paperbook.domain.steps import Record


class Total(Record):
    """The totals of one leg's requests for a bundle."""

    leg: str
    calls: int
    failed: int
    seconds: float
    input_tokens: int
    cached_tokens: int
    output_tokens: int


async def record(conn: Connection, calls: Sequence[tuple[UUID, ModelCall]]) -> list[None]:
    """Insert calls, each given with its run's id. Returns a None for each, as `Batches.send` requires."""
    await conn.execute(
        """INSERT INTO model_calls (firm_id, bundle_id, run_id, leg, step, prompt_version, outcome, seconds,
                                    input_tokens, cached_tokens, output_tokens)
           SELECT r.firm_id, r.bundle_id, c.* FROM jsonb_to_recordset(%s) AS c(
               run uuid, leg text, step text, prompt_version text, outcome text, seconds real,
               input_tokens integer, cached_tokens integer, output_tokens integer) JOIN runs r ON r.id = c.run""",
        [Jsonb([vars(call) | vars(call.usage) | {"run": str(run), "usage": None} for run, call in calls])],
    )
    return [None] * len(calls)


async def totals(conn: Connection, bundle_id: UUID) -> list[Total]:
    """Return each leg's totals for a bundle. All generations count, because superseded calls were paid for too."""
    rows = await fetch_all(
        conn,
        """SELECT leg, count(*) AS calls, count(*) FILTER (WHERE outcome <> 'answered') AS failed,
                  round(sum(seconds)::numeric, 2)::float AS seconds, coalesce(sum(input_tokens), 0) AS input_tokens,
                  coalesce(sum(cached_tokens), 0) AS cached_tokens, coalesce(sum(output_tokens), 0) AS output_tokens
           FROM model_calls WHERE bundle_id = %s GROUP BY leg ORDER BY min(id)""",
        [bundle_id],
    )
    return [Total(**row._asdict()) for row in rows]
