"""Every statement that touches procrastinate's tables. Other modules run these, or embed them in their own.

procrastinate does not promise that its schema stays the same, so its version is pinned. When the pin moves,
tests/jobs/test_procrastinate.py names the lines here that rely on a part that changed.
"""

# Queueing.


def queue_jobs(jobs: str) -> str:
    """Return the SQL that queues jobs. `jobs` is a query with the columns `queue`, `kind`, `priority` and `args`.

    All jobs are queued this way. It calls the function that procrastinate's own client calls, but can be part of a
    larger statement.
    """
    return f"""SELECT procrastinate_defer_jobs_v1(ARRAY(
        SELECT ROW(queue, kind, priority, NULL, NULL, args, NULL)::procrastinate_job_to_defer_v1 FROM ({jobs}) new))"""


RAISE_PRIORITY = """UPDATE procrastinate_jobs SET priority = priority + %(by)s
                    WHERE status = 'todo' AND priority <= 0 AND args ->> 'bundle_id' = %(bundle)s"""

# Within a matter, a shorter bundle goes first, and each bundle's pages are in order.
TAKE_TURNS = """
WITH waiting AS (
    SELECT id, args FROM procrastinate_jobs WHERE status = 'todo' AND queue_name = %(queue)s FOR UPDATE SKIP LOCKED
), ranked AS (
    SELECT w.id, b.urgent::int * %(urgent)s - (args ->> 'pass' <> 'first')::int * %(urgent)s / 2 - row_number() OVER (
        PARTITION BY b.matter_id, b.urgent, args ->> 'pass' ORDER BY b.pages, w.id) AS priority
    FROM waiting w JOIN bundles b ON b.id = (args ->> 'bundle_id')::uuid
)
UPDATE procrastinate_jobs j SET priority = ranked.priority FROM ranked
WHERE j.id = ranked.id AND j.priority <> ranked.priority
"""

# Taking jobs.

FETCH = """WITH due AS MATERIALIZED (
               SELECT id FROM procrastinate_jobs
               WHERE status = 'todo' AND queue_name = %(queue)s AND coalesce(scheduled_at <= now(), true)
               ORDER BY priority DESC, id LIMIT %(most)s FOR UPDATE SKIP LOCKED
           ), taken AS (
               UPDATE procrastinate_jobs SET status = 'doing', worker_id = %(worker)s WHERE id = ANY(ARRAY(TABLE due))
               RETURNING task_name AS kind, id, attempts, args, priority
           ) SELECT * FROM taken ORDER BY priority DESC, id"""
"""Takes up to `most` jobs at once. procrastinate's function takes one, and checks for locks, which no job here has."""

TAKE_FOR_FIRM = """UPDATE procrastinate_jobs SET status = 'doing', worker_id = %(worker)s WHERE id = (
                       SELECT id FROM procrastinate_jobs j
                       WHERE status = 'todo' AND queue_name = %(queue)s AND coalesce(scheduled_at <= now(), true)
                         AND (SELECT firm_id FROM bundles WHERE id = (j.args ->> 'bundle_id')::uuid) = %(firm)s
                       ORDER BY priority DESC, id LIMIT 1 FOR UPDATE SKIP LOCKED)
                   RETURNING id, attempts, args, worker_id"""

# Ending an attempt. procrastinate's own statements end a job for any caller. These change it only if the caller's
# attempt still holds it, so an attempt that has been replaced can neither finish nor retry its job.

_ATTEMPT_MATCHES = (
    "id = %(id)s AND status = 'doing' AND attempts = %(spent)s AND worker_id IS NOT DISTINCT FROM %(worker)s"
)
_ROW_A_MATCHES = """j.id = a.job AND j.status = 'doing' AND j.attempts = a.spent
                AND j.worker_id IS NOT DISTINCT FROM a.worker"""

ATTEMPT_COLUMNS = "job bigint, spent integer, worker bigint"
"""The column definitions of `Attempt.columns`, for a statement about many attempts."""

ATTEMPT_HOLDS_JOB = f"EXISTS (SELECT FROM procrastinate_jobs j WHERE {_ROW_A_MATCHES})"
"""A condition that is true if the attempt in row `a`, which has `ATTEMPT_COLUMNS`, still holds its job."""

DELETE_SUCCEEDED = f"""DELETE FROM procrastinate_jobs j USING jsonb_to_recordset(%s) AS a({ATTEMPT_COLUMNS})
                       WHERE {_ROW_A_MATCHES}"""

MARK_FAILED = f"UPDATE procrastinate_jobs SET status = 'failed', attempts = attempts + 1 WHERE {_ATTEMPT_MATCHES}"

NOTE_REASON = f"""WITH job AS (SELECT id, args FROM procrastinate_jobs WHERE {_ATTEMPT_MATCHES} FOR UPDATE)
                  INSERT INTO job_notes (job_id, bundle_id, reason, held, deaths)
                  SELECT id, args ->> 'bundle_id', %(reason)s, %(held)s, %(died)s FROM job
                  ON CONFLICT (job_id) DO UPDATE SET reason = excluded.reason, held = excluded.held, noted_at = now(),
                      deaths = job_notes.deaths + excluded.deaths
                  RETURNING deaths"""

_CHANNEL_PREFIX = "procrastinate_queue_v1#"


def channel_of(queue: str) -> str:
    """Return the channel on which procrastinate's trigger announces a queue's new jobs."""
    return _CHANNEL_PREFIX + queue


def _back_to_waiting(change: str, where: str) -> str:
    """Return SQL that requeues the jobs that match `where`, and also applies the assignments in `change`."""
    # The trigger announces only new rows. Without this notification the job would wait for a poll.
    return f"""WITH job AS (
                   UPDATE procrastinate_jobs SET status = 'todo', worker_id = NULL, abort_requested = false, {change}
                   WHERE {where} RETURNING id, queue_name)
               SELECT pg_notify(
                   '{_CHANNEL_PREFIX}' || queue_name, json_build_object('type', 'job_inserted', 'job_id', id)::text
               ) FROM job"""


RETRY_LATER = _back_to_waiting(
    "attempts = attempts + %(spend)s, scheduled_at = now() + %(delay)s * interval '1 second'", _ATTEMPT_MATCHES
)
START_OVER = _back_to_waiting("attempts = 0, scheduled_at = NULL", "id = %(id)s AND status <> 'doing'")

# Workers. `workers` is our own table, with a row for each of procrastinate's.

_ALIVE = "last_heartbeat > now() - %(stalled_after)s * interval '1 second'"

LIVE_WORKERS = f"(SELECT workers.* FROM workers JOIN procrastinate_workers USING (id) WHERE {_ALIVE}) live_workers"
"""A subquery for the workers that have a recent heartbeat. It takes the parameter `stalled_after`."""

ANY_LIVE_WORKER = f"SELECT FROM procrastinate_workers WHERE {_ALIVE}"
"""Returns a row for each live worker. It uses none of our own tables, so it can run before a migration."""

NEW_WORKER_ID = "SELECT nextval(pg_get_serial_sequence('procrastinate_workers', 'id')) AS id"

HEARTBEAT = """WITH beat AS (
                   INSERT INTO procrastinate_workers (id) OVERRIDING SYSTEM VALUE VALUES (%s)
                   ON CONFLICT (id) DO UPDATE SET last_heartbeat = now() RETURNING id
               ), ours AS (INSERT INTO workers SELECT id, %s, %s, %s, %s FROM beat ON CONFLICT DO NOTHING)
               SELECT clock_timestamp() AS at FROM beat"""
"""It returns the time at which it ran, since `now()` is from before any wait for a lock."""

DELETE_WORKER = "DELETE FROM procrastinate_workers WHERE id = %s"
DELETE_DEAD_WORKERS = """DELETE FROM procrastinate_workers
                         WHERE last_heartbeat <= %(as_of)s - %(stalled_after)s * interval '1 second'"""

JOBS_OF_WORKER = """SELECT id, attempts, args, worker_id FROM procrastinate_jobs
                    WHERE worker_id = %s AND status = 'doing'"""

JOBS_OF_DEAD_WORKERS = """SELECT id, attempts, args, task_name AS kind FROM procrastinate_jobs
                          WHERE status = 'doing' AND worker_id IS NULL"""
"""Finds running jobs that have no worker: deleting a worker's row sets `worker_id` to null in its jobs."""

# Looking at jobs.

_JOBS = """(SELECT id, task_name AS kind, queue_name AS queue, attempts, args,
                  args ->> 'bundle_id' AS bundle_id, args ->> 'run_id' AS run_id,
                  CASE status WHEN 'todo' THEN 'waiting' WHEN 'doing' THEN 'running' ELSE status::text END AS state
           FROM procrastinate_jobs{where}) jobs"""
ALL_JOBS = _JOBS.format(where="")
WAITING_JOBS = _JOBS.format(where=" WHERE status = 'todo'")
RUNNING_JOBS = _JOBS.format(where=" WHERE status = 'doing'")
UNFINISHED_JOBS = _JOBS.format(where=" WHERE status IN ('todo', 'doing')")
"""Each of these four is a subquery named `jobs`. In it, `bundle_id` and `run_id` are text."""

QUEUE_STATISTICS = """
SELECT queue_name AS queue, count(*) FILTER (WHERE status = 'todo') AS waiting,
       count(*) FILTER (WHERE status = 'doing') AS running, count(*) FILTER (WHERE status = 'failed') AS failed,
       greatest(0, extract(epoch FROM now() - min(
           coalesce(scheduled_at, (SELECT min(at) FROM procrastinate_events WHERE job_id = j.id))
       ) FILTER (WHERE status = 'todo')))::float AS age
FROM procrastinate_jobs j GROUP BY queue_name
"""

# Upkeep.

LOCK_JOB = "SELECT FROM procrastinate_jobs WHERE id = %s FOR UPDATE"
CANCEL_JOB = "UPDATE procrastinate_jobs SET status = 'cancelled' WHERE id = %s"
DELETE_JOB = "DELETE FROM procrastinate_jobs WHERE id = %s"

DELETE_JOBS_OF_BUNDLE = """DELETE FROM procrastinate_jobs WHERE args ->> 'bundle_id' = %s
                           RETURNING status = 'doing' AS running"""

DELETE_OLD_JOBS = """DELETE FROM procrastinate_jobs WHERE id IN (
                         SELECT id FROM procrastinate_jobs j WHERE status NOT IN ('todo', 'doing') AND NOT EXISTS (
                             SELECT FROM procrastinate_events WHERE job_id = j.id AND at > now() - %(age)s::interval)
                         LIMIT %(most)s FOR UPDATE SKIP LOCKED)"""

NOT_BACKED_UP = frozenset({"procrastinate_workers", "procrastinate_events"})

BACKED_UP_AS = {
    "procrastinate_jobs": {"worker_id": "NULL", "status": "CASE status WHEN 'doing' THEN 'todo' ELSE status END"}
}
"""By table and column, what a backup stores instead of the value. A running job is restored as a waiting one."""
