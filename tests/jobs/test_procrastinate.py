"""What Paperbook relies on in procrastinate, which promises none of it. Run these when its pin moves."""

import re
from pathlib import Path

import psycopg
from procrastinate.manager import get_channel_for_queues
from procrastinate.schema import SchemaManager

from paperbook.jobs import sql

ROOT = Path(__file__).parents[2]

DEFINITIONS = """
SELECT proname, proname || '(' || pg_get_function_arguments(oid) || ')', pg_get_functiondef(oid) FROM pg_proc
          WHERE proname ~ '^procrastinate'
UNION ALL SELECT relname, relname || '.' || attname, concat_ws(' ', format_type(atttypid, atttypmod), attnotnull,
                 attidentity, pg_get_expr(adbin, adrelid), CASE relkind WHEN 'c' THEN attnum END)
          FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped
          LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum) WHERE relkind IN ('r', 'c')
UNION ALL SELECT conrelid::regclass::text, conname, pg_get_constraintdef(oid) FROM pg_constraint
UNION ALL SELECT tgrelid::regclass::text, tgname, pg_get_triggerdef(oid) FROM pg_trigger WHERE NOT tgisinternal
UNION ALL SELECT tablename, indexname, indexdef FROM pg_indexes
UNION ALL SELECT enumlabel, enumtypid::regtype || ' ' || enumlabel, '' FROM pg_enum
"""


def definitions(conninfo):
    """Each part of procrastinate's schema, with the word by which our SQL would name it."""
    with psycopg.connect(conninfo) as conn:
        return {
            (word, part): definition
            for word, part, definition in conn.execute(DEFINITIONS)
            if word.startswith("procrastinate") or part.startswith("procrastinate_job_")
        }


def changes(ours, theirs):
    lines = list(enumerate(Path(sql.__file__).read_text().splitlines(), 1))
    return [
        f"{part} differs. Check jobs/sql.py at lines {[n for n, line in lines if word in line] or 'that call it'}"
        for word, part in sorted(ours.keys() | theirs.keys())
        if ours.get((word, part)) != theirs.get((word, part))
    ]


def test_the_migrations_give_the_schema_of_the_installed_procrastinate(conninfo, empty_database):
    with psycopg.connect(empty_database) as conn:
        conn.execute(SchemaManager.get_schema())
    assert changes(definitions(conninfo), definitions(empty_database)) == [], "Add a revision that applies the change."


def test_a_change_in_that_schema_is_reported_with_the_lines_that_rely_on_it(conninfo):
    before = definitions(conninfo)
    with psycopg.connect(conninfo) as conn:
        conn.execute("ALTER TABLE procrastinate_workers ALTER last_heartbeat DROP DEFAULT")
        conn.execute("ALTER FUNCTION procrastinate_defer_jobs_v1 STABLE")
    function, column = changes(before, definitions(conninfo))
    assert re.match(r"procrastinate_defer_jobs_v1\(.*\) differs. Check jobs/sql.py at lines \[\d+\]", function)
    assert re.match(r"procrastinate_workers.last_heartbeat differs. Check jobs/sql.py at lines \[\d+", column)


def test_new_jobs_are_announced_on_the_channel_that_we_listen_to():
    assert [sql.channel_of("settle")] == list(get_channel_for_queues(["settle"])), "Change channel_of in jobs/sql.py."


def test_only_one_module_names_its_tables_and_only_one_statement_queues_a_job():
    sources = {file: file.read_text() for folder in ("core", "plugins") for file in (ROOT / folder).rglob("*.py")}
    naming = [
        file
        for file, text in sources.items()
        if re.search(r"procrastinate_\w|(import|from) procrastinate\b(?!')", text)
    ]
    assert naming == [Path(sql.__file__)]
    assert len(re.findall(r"procrastinate_defer|INSERT INTO procrastinate_jobs", sources[naming[0]])) == 1
