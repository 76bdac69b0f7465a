"""Extracting each page's text, from its text layer or by OCR, and storing it in the database."""
