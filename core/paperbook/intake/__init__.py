"""Accepting a file as a bundle: checking its format, deriving the working PDF, storing it and queueing the carve."""
