"""Plain SQL, kept with the table that it serves."""
