"""Delivering drops, and the transaction that applies them. Start at `bundle.py`."""
