"""What extraction finds about a page besides its text, and the doubt about a card's date."""

from paperbook_migrations import run_sql_beside

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    run_sql_beside(__file__)
