"""Comparing a model's title and date with the fitted reader's. Where they agree the row is sure."""

import re
from collections.abc import Sequence
from pathlib import Path

from paperbook.clerk.check import FROM_A_PICTURE
from paperbook.domain.envelope import Envelope
from paperbook.domain.pages import Page
from paperbook.domain.steps import Card
from paperbook.layout import fitted
from paperbook.layout.dates import Dates, in_words
from paperbook.layout.identity import DESCRIBED_AS_OF, MAY_BE_HANDWRITTEN, Identity
from paperbook.layout.word_classes import DOCUMENT_WORDS, likeness, stems, words_of

_MAX_OTHERS = 3
_NEGATION = re.compile(r"(?i)\b(?:no(?![.:]| ?\S*\d)|not|non|without)\b")


def fitted_card(pages: Sequence[Page], envelope: Envelope, dates: Dates, models_file: Path | None) -> Card:
    """Return the fitted reader's title and date for a member."""
    return Identity.of(pages, envelope, fitted.load(models_file)).card(dates, main=envelope.ordinal == 0)


def with_second_opinion(card: Card, second: Card, carve_title: str | None, dates: Dates) -> Card:
    """Return a checked card with a doubt wherever the `second` differs, and with both readings on offer."""
    return _with_date(_with_title(card, second, carve_title, dates), second)


def _with_title(card: Card, second: Card, carve_title: str | None, dates: Dates) -> Card:
    other = second.title.value if second.title else second.listed_title
    offered = [title for title in (other, *second.other_titles) if title][:_MAX_OTHERS]
    if card.title is None:
        # A listed title confirms nothing: the carve's title comes from the same index entry or sentence.
        confirmed = second.title and carve_title and _agree(second.title.value, carve_title)
        doubt = None if confirmed else "the model gave no title that the paper bears out"
        own = {} if carve_title else {"title": second.title, "listed_title": second.listed_title}
        others = [title for title in offered if title != (carve_title or other)]
        return card.model_copy(update=own | {"title_doubt": doubt, "other_titles": others})
    title, doubt = card.title.value, card.title_doubt
    if doubt == FROM_A_PICTURE and second.title and not second.title_doubt:
        doubt = None if _agree(title, second.title.value) else f"the model reads “{title}” in a picture of the page"
        return card.model_copy(
            update={"title": second.title, "title_doubt": doubt, "other_titles": [title] if doubt else []}
        )
    if not doubt and not (other and _agree(title, other)):
        doubt = f"Paperbook's own reading is “{other}”" if other else "Paperbook's own reading found no title"
    added = {found.date for found in dates.find(title)} - {found.date for found in dates.find(other or "")}
    if not doubt and added - {card.date and card.date.value}:
        doubt = "it has a date that is not the paper's own"
    others = [one for one in offered if doubt and one != title]
    return card.model_copy(update={"title_doubt": doubt, "other_titles": others})


def _agree(one: str, other: str) -> bool:
    """Return whether one title only adds to the other, and not so as to negate it or name another kind of paper."""
    shorter, longer = sorted((stems(one), stems(other)), key=len)
    kinds = {kind[:5] for title in (one, other) if (kind := _kind(title))}
    same_sense = len(kinds) < 2 and bool(_NEGATION.search(one)) == bool(_NEGATION.search(other))
    return same_sense and shorter <= longer and (len(shorter) > 1 or likeness(shorter, longer) >= 0.5)


def _kind(title: str) -> str | None:
    return next((word for word in words_of(title) if word in DOCUMENT_WORDS), None)


def _with_date(card: Card, second: Card) -> Card:
    date, other = card.date, second.date
    offered = [
        value for value in (other and other.value, *second.other_dates) if value and value != (date and date.value)
    ]
    if date is None:
        doubt = other and f"the model gave no date that the paper bears out, and it may be {in_words(other.value)}"
        return card.model_copy(update={"undated_doubt": doubt, "other_dates": offered[:_MAX_OTHERS] if other else []})
    if other is None:
        doubt = "Paperbook's own reading found no date"
    elif other.value != date.value:
        doubt = f"Paperbook's own reading is {in_words(other.value)}"
    else:  # Both read the same OCR, so their agreeing says nothing of handwriting, or of what the bundle says.
        doubt = (
            other.doubt if any(kept in (other.doubt or "") for kept in (MAY_BE_HANDWRITTEN, DESCRIBED_AS_OF)) else None
        )
    doubt = date.doubt or doubt
    others = offered[:_MAX_OTHERS] if doubt else []
    return card.model_copy(update={"date": date.model_copy(update={"doubt": doubt}), "other_dates": others})
