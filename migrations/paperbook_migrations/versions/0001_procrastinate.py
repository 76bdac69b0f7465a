"""procrastinate's schema."""

from importlib.metadata import version

from alembic import op
from procrastinate.schema import SchemaManager

revision = "0001"
down_revision = None

INSTALLS = "3.10.0"


def upgrade() -> None:
    # get_schema() is whatever the installed version holds. To move to a later procrastinate, keep a copy
    # of this version's schema here, and apply its upgrade files in new revisions, one file in each.
    if version("procrastinate") != INSTALLS:
        raise RuntimeError(f"This revision needs procrastinate {INSTALLS}, not {version('procrastinate')}.")
    op.get_bind().exec_driver_sql(SchemaManager.get_schema(), execution_options={"no_parameters": True})
