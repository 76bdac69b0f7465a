"""A clerk on a machine with no database or store. Its other end is `web/api/clerks.py`."""
