"""Access to Postgres: connections, notifications, migrations, the private server and each table's SQL."""
