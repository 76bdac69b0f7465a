"""Ranges of scanned pages as jobs, the provisional index, and results that are worked out once."""

from paperbook_migrations import run_sql_beside

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    run_sql_beside(__file__)
