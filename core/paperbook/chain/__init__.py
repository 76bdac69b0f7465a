"""The one way to ask a reader or a model: legs in order, with their deadlines, windows and concurrency limits."""
