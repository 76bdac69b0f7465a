"""Every weight in the carve. A reading of the bundle scores the sum of what it explains, less what it strains."""

from paperbook.layout.label_sightings import Seen

# A label as the start of a member.
SEEN = {Seen.SLIP_SHEET: 6.0, Seen.HEAD: 4.0, Seen.FOOT: 3.5, Seen.LOW: 2.0, Seen.BOOKMARK: 2.5, Seen.INDEX: 3.0}
SEEN_AGAIN = 1.0  # by another kind of evidence, on the same page
MENDED = -0.8  # for each character that OCR must have misread
UNSURE, UNSURE_AND_UNKNOWN = -1.0, -2.5  # OCR doubts it; and the main document never names it either
CITED = 1.5
LISTED_HERE = 5.0
LISTED_ELSEWHERE = -3.0
UNLISTED = -9.0  # The index places another paper on this page, or the label is plainly another paper's own.
BEHIND_SLIP = -9.0  # The page behind a slip sheet is that annexure's, whatever old sticker it bears.
LOOKS_ALIKE = 1.0

# How it follows the label before.
NEXT = 3.0
GAP, EACH_MISSING, WIDEST_GAP = -1.5, -0.5, 8
OPENS_LATE = -3.0
OTHER_SIDE = 1.0  # R-1 after P-9; or the same series again in another language
OTHER_SERIES, OTHER_SERIES_KNOWN = -7.0, -1.0
OUT_OF_ORDER = -8.0

# A label that starts nothing.
RUNNING = 1.0
OVERRULED = -4.0  # A start on a page that still bears the label before.
INNER_OPENS = 1.5
INNER_NEXT = -0.25  # Added to what it would be worth as a start: where it could be either, it is the bundle's.

# A page with no label as the start of a paper.
BREAK = 3.0
NEW_CAPTION, OWN_CAPTION = 3.0, 1.0
STAMP_RESTARTS, COUNT_RESTARTS, COUNT_GOES_ON = 3.0, 1.5, -6.0
AFTER_TRUE_COPY = 2.0
BOOKMARKED, FILE_BOOKMARKED = 1.5, 3.0
SIZE_CHANGES, SOURCE_CHANGES = 1.5, 1.0
RUNNING_LABEL_STOPS = 1.5
LETTER_OPENS = 1.0
