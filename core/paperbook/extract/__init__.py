"""Getting each page's text, from its text layer or by OCR, into the database."""
