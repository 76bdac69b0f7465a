"""Bundles that replace earlier versions, and files that plugins make from bundles."""

from paperbook_migrations import run_sql_beside

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    run_sql_beside(__file__)
