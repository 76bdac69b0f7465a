"""Plain SQL queries, in one module for each table or group of related tables."""
