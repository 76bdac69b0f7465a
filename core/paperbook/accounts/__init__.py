"""User accounts and authentication: passwords, sessions, tokens and signed URLs."""
