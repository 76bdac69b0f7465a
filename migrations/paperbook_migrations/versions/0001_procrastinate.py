"""procrastinate's schema, as of version 3.10.0.

It is a stored copy, so this revision does the same whichever version is installed. To move the pin, apply
procrastinate's upgrade files in new revisions, one file in each.
"""

from paperbook_migrations import run_sql_beside

revision = "0001"
down_revision = None


def upgrade() -> None:
    run_sql_beside(__file__)
