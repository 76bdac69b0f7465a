"""The job runner, on procrastinate."""
