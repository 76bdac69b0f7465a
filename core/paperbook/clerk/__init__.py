"""Reading one member in three steps."""
