"""Rules that interpret a page's lines: margins, headings, titles, labels, dates and sums of money.

The carve and the readers use them.
"""
