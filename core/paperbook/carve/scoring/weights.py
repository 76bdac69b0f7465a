"""Every weight in the rule-based carve. A candidate carve's score is its supporting evidence minus its penalties."""

from paperbook.layout.label_sightings import Seen

# Scores for taking a label as the start of a member.
SEEN = {Seen.SLIP_SHEET: 6.0, Seen.HEAD: 4.0, Seen.FOOT: 3.5, Seen.LOW: 2.0, Seen.BOOKMARK: 2.5, Seen.INDEX: 3.0}
SEEN_AGAIN = 1.0  # For each other kind of evidence for the label on the same page.
OCR_CORRECTION = -0.8  # For each character that OCR would have to have misread.
LOW_CONFIDENCE = -1.0  # OCR has low confidence in the label.
LOW_CONFIDENCE_UNMENTIONED = -2.5  # The same, and the main document never mentions the label.
CITED = 1.5  # The main document lists or cites the label.
LISTED_HERE = 5.0  # The index points to this page.
LISTED_ELSEWHERE = -3.0  # The index puts the label on another page.
UNLISTED = -9.0  # The index puts another document on this page, or the label is part of another document.
BEHIND_SLIP = -9.0  # The page after a slip sheet belongs to that annexure, even if it has an old label.
LOOKS_ALIKE = 1.0  # The label is placed on its page as the previous label was.

# Scores for how a label follows the previous one.
NEXT = 3.0
GAP, EACH_MISSING, MAX_GAP = -1.5, -0.5, 8  # Labels are skipped. At most MAX_GAP of them are penalised.
OPENS_LATE = -3.0  # The bundle's first label is not the first of its series.
OTHER_PARTY = 1.0  # R-1 after P-9, or the same series again in another language.
OTHER_SERIES, OTHER_SERIES_KNOWN = -7.0, -1.0  # An unrelated series. KNOWN: there is other evidence for it.
OUT_OF_ORDER = -8.0

# Scores for running labels and for annexures nested inside a member.
RUNNING = 1.0  # The page repeats the current label.
PREVIOUS_LABEL_PRESENT = -4.0  # A member starts on a page that still has the previous member's label.
NESTED_OPENS = 1.5  # The label starts a nested series.
NESTED_NEXT = -0.25  # Added to the label's score as a start, so that a tie goes to the bundle's own series.

# Scores for taking a page with no label as the start of a document.
BREAK = 3.0  # The threshold: the score at which a page counts as a break.
NEW_CAPTION, MAIN_CAPTION = 3.0, 1.0  # Another court's caption; the main document's court's.
STAMP_RESTARTS, COUNT_RESTARTS, COUNT_CONTINUES = 3.0, 1.5, -6.0  # For counts such as "Page 1 of 5".
AFTER_TRUE_COPY = 2.0
BOOKMARKED, FILE_BOOKMARKED = 1.5, 3.0
SIZE_CHANGES, SOURCE_CHANGES = 1.5, 1.0
RUNNING_LABEL_STOPS = 1.5
LETTER_OPENS = 1.0
