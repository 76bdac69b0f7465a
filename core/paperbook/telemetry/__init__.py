"""Metrics and traces: the name of each, and how it is recorded."""
