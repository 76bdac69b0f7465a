"""Checks the papers' labels against one another, and against what the main document cites."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from paperbook import api
from paperbook_court_bundle.papers import Paper, main_at


def label_warnings(papers: Sequence[Paper]) -> Iterator[str]:
    """Yield a warning for each label that has changed, is out of order, is repeated, or is cited but absent."""
    labelled = [(paper, found[0]) for paper in papers if (found := api.Label.parse(paper.label))]
    main = papers[main_at(papers)]
    cited: dict[object, api.Mention] = {}
    for mention in (one for one in api.mentions(main.pages) if not one.anothers):
        cited.setdefault(mention.label.key, mention)
    for paper, label in labelled:
        if paper.known_as and paper.known_as.key != label.key:
            if mention_of := cited.get(paper.known_as.key):
                where = f"The main document still cites it so, on its page {main.position(mention_of.page) + 1}"
                yield f"{label} was {paper.known_as}. {where}, and its own pages may say so; neither is linked."
            else:
                yield f"{label} was {paper.known_as}. Its own pages may still say so."
    borne = {label.key for _, label in labelled}
    formerly = {paper.known_as.key for paper, _ in labelled if paper.known_as}
    if absent := [str(mention.label) for key, mention in cited.items() if key not in borne | formerly]:
        yield f"The main document cites these, and no paper has their label: {', '.join(absent)}."
    for paper, label in labelled:
        if label.key in cited and label.key not in formerly:
            yield f"The main document cites {label}, which now labels another paper: “{api.shorten(paper.title, 80)}”."
    for (_, one), (_, other) in pairwise(labelled):
        if one.steps_after(other):
            yield f"{one} comes before {other}."
    uses = Counter(paper.label for paper in papers if paper.label)
    yield from (f"More than one paper is labelled {label}." for label, count in uses.items() if count > 1)
