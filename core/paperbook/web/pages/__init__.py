"""The routes that return HTML."""
