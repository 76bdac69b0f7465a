"""The builder in the browser: paper books that are saved as they are put together, and built as a job."""
