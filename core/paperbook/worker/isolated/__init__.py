"""A clerk that runs on a machine with no database or store. The server's side is in `web/api/clerks.py`."""
