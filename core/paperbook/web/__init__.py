"""The web pages and the API. Start at `access.py`: every request passes through it."""
