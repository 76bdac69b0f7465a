"""Reaching Postgres: connections, notifications, migrations and the private server."""
