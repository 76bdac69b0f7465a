"""Legal holds, erasure, isolated clerks, and how long a bundle has been unfinished."""

from paperbook_migrations import run_sql_beside

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    run_sql_beside(__file__)
