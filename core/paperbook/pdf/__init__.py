"""Reading, cutting and drawing PDFs. All of this work runs in child processes (see `children`)."""
