"""Paperbook's alembic migrations."""

HEAD = "0002"
"""The newest revision. It is here so that start-up can check the schema without importing alembic."""
