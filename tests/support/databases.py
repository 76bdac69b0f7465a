"""Databases for tests. Emptying a used one takes a tenth of the time that copying the template does."""

from contextlib import ExitStack, contextmanager
from uuid import uuid4

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from pytest_postgresql.janitor import DatabaseJanitor

from paperbook.testing.command import wait_for

TEMPLATE = "migrated"

# Any change to the schema or to the database's settings rewrites a row of one of these, which changes its xmin.
_CATALOGS = (
    "pg_class pg_attribute pg_attrdef pg_constraint pg_trigger pg_proc pg_type pg_description pg_db_role_setting"
)
_FINGERPRINT = " UNION ALL ".join(
    [
        *(f"SELECT sum(xmin::text::bigint) FROM {catalog}" for catalog in _CATALOGS.split()),
        "SELECT xmin::text::bigint FROM pg_database WHERE datname = current_database()",
        "SELECT count(*) FROM pg_statistic",
    ]
)
_RELATIONS = "SELECT relname, relkind FROM pg_class WHERE relnamespace = 'public'::regnamespace"


@contextmanager
def new_database(server, name=None, template=None):
    parts, name = conninfo_to_dict(server), name or f"test_{uuid4().hex}"
    with DatabaseJanitor(
        user=parts["user"], host=parts["host"], port=parts["port"], dbname=name, template_dbname=template
    ):
        yield make_conninfo(server, dbname=name)


class ReusedDatabase:
    """Gives each test a database that is just like the template. One whose schema a test changed is replaced."""

    def __init__(self, server):
        self._server = server
        self._stack = ExitStack()
        self._create()

    def _create(self):
        self._stack.close()
        self.conninfo = self._stack.enter_context(new_database(self._server, template=TEMPLATE))
        with psycopg.connect(self.conninfo) as conn:
            self._fingerprint = conn.execute(_FINGERPRINT).fetchall()
            self._restore = ["SET LOCAL session_replication_role = replica"]  # No foreign keys, and no triggers.
            for name, kind in conn.execute(_RELATIONS).fetchall():
                if kind == "S":
                    self._restore.append(f"SELECT setval('{name}', 1, false)")
                elif kind == "r":
                    (rows,) = conn.execute(f"SELECT quote_literal(array_agg(t)) FROM {name} t").fetchone()
                    self._restore.append(f"DELETE FROM {name}")
                    if rows:
                        self._restore.append(f"INSERT INTO {name} SELECT * FROM unnest({rows}::{name}[])")

    def reset(self):
        others = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database()"
        others += " AND pid <> pg_backend_pid()"
        with psycopg.connect(self.conninfo, autocommit=True) as conn:
            wait_for(lambda: not conn.execute(others).rowcount)
            if conn.execute(_FINGERPRINT).fetchall() == self._fingerprint:
                conn.execute(";".join(self._restore))
                return
        self._create()

    def close(self):
        self._stack.close()
