"""The `model_calls` table: the account."""

from uuid import UUID

from paperbook.db.connection import Connection, every
from paperbook.model.reader import Called
from paperbook.model.steps import Record


class Total(Record):
    leg: str
    calls: int
    failed: int
    seconds: float
    input_tokens: int
    cached_tokens: int
    output_tokens: int


async def record(conn: Connection, run_id: UUID, called: Called) -> None:
    usage = called.usage
    await conn.execute(
        """INSERT INTO model_calls (firm_id, bundle_id, run_id, leg, step, prompt_version, outcome, seconds,
                                    input_tokens, cached_tokens, output_tokens)
           SELECT firm_id, bundle_id, id, %s, %s, %s, %s, %s, %s, %s, %s FROM runs WHERE id = %s""",
        [
            *(called.leg, called.step.value, usage.prompt_version, called.outcome, called.seconds),
            *(usage.input_tokens, usage.cached_tokens, usage.output_tokens, run_id),
        ],
    )


async def totals(conn: Connection, bundle_id: UUID) -> list[Total]:
    """For each leg, over all generations: what was paid for stays on the account."""
    rows = await every(
        conn,
        """SELECT leg, count(*) AS calls, count(*) FILTER (WHERE outcome <> 'answered') AS failed,
                  round(sum(seconds)::numeric, 2)::float AS seconds, coalesce(sum(input_tokens), 0) AS input_tokens,
                  coalesce(sum(cached_tokens), 0) AS cached_tokens, coalesce(sum(output_tokens), 0) AS output_tokens
           FROM model_calls WHERE bundle_id = %s GROUP BY leg ORDER BY min(id)""",
        [bundle_id],
    )
    return [Total(**row._asdict()) for row in rows]
