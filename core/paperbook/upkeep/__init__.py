"""Looking after an install: checking it, backing it up and restoring it."""
