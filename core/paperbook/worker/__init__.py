"""The processes that work jobs: the worker with its sweeper, and the isolated clerk."""
