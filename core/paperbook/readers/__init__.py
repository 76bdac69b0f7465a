"""The kinds of reader that come with Paperbook."""
