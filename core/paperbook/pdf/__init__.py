"""PDF work. All of it runs in child processes (see `children`)."""
