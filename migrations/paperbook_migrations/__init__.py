"""Paperbook's alembic migrations."""

from pathlib import Path

HEAD = "0013"
"""The newest revision. It is here so that start-up can check the schema without importing alembic."""


def run_sql_beside(revision_file: str) -> None:
    from alembic import op

    schema = Path(revision_file).with_suffix(".sql").read_text(encoding="utf-8")
    op.get_bind().exec_driver_sql(schema, execution_options={"no_parameters": True})
