"""What a page's lines mean: margins, headings, titles, labels, dates and sums. The carve and the readers use it."""
