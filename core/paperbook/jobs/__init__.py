"""The job queue and its runner, built on procrastinate's tables."""
