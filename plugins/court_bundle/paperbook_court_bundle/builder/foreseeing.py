"""The numbers that a paper book would bear, and the warnings that it needs, without building it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import repeat

from paperbook import api
from paperbook_court_bundle import earlier_filing, indexing, numbering
from paperbook_court_bundle.builder.drafts import Draft
from paperbook_court_bundle.builder.planning import Preview
from paperbook_court_bundle.label_checks import label_warnings
from paperbook_court_bundle.papers import first_pages
from paperbook_court_bundle.plan import Numbers, Plan
from paperbook_court_bundle.redactions import Redactions


def foresee(plan: Plan, draft: Draft) -> tuple[list[list[int]], Numbers, Preview]:
    """Return the pages that are kept of each paper, the numbers, and a preview that has no documents yet."""
    chosen, redactions = plan.papers, Redactions(draft.redact)
    papers = earlier_filing.without_index(chosen) if draft.options.leave_out_old_index else chosen
    kept = {paper.key: [page.number for page in paper.pages] for paper in papers}
    if not papers:
        raise api.InputError("Nothing would be left without the old index.")
    plan = replace(plan, papers=[redactions.out_of_entry(paper, ()) for paper in papers])
    numbers = indexing.fresh_numbers(plan) if draft.fixed_index_pages is None else _around_fixed(plan, draft)
    pages = [page for paper in papers for page in paper.pages]
    texts = ["", *(page.text for page in pages), ""]
    preview = Preview(index_pages=numbers.front)
    for words in draft.redact:
        own = Redactions([words])
        found = (
            number
            for at, number in enumerate(numbers.body)
            if own.spans(texts[at + 1], f"{texts[at]}\n{texts[at + 2]}")
        )
        preview.redactions[words] = list(found)
        if not preview.redactions[words] and not any(own.spans(paper.title) for paper in papers):
            preview.obstacles.append(f"“{words}” was not found in these papers, so nothing would be redacted.")
    warnings = [*label_warnings(papers), *_doubles(plan, numbers.body), numbering.gaps(numbers.body)]
    if draft.lost:
        warnings.append(f"It has lost {api.plural(draft.lost, 'document')} of a bundle that was deleted.")
    warnings += (warning for paper in papers for warning in paper.warnings)
    preview.warnings = list(dict.fromkeys(filter(None, warnings)))
    return [kept.get(paper.key, []) for paper in chosen], numbers, preview


def _around_fixed(plan: Plan, draft: Draft) -> Numbers:
    """Keep every number that has been fixed, and give late papers, and any new page of the index, numbers between."""
    by_id = {entry.id: entry for entry in draft.entries}
    entries = [by_id[paper.key] for paper in plan.papers]
    for entry, paper in zip(entries, plan.papers, strict=True):
        if entry.fixed_pages and len(entry.fixed_pages) != len(paper.pages):
            raise api.InputError(f"That would change the length of “{paper.title}”. Unfix the numbers first.")
    length, counted = indexing.index_length(plan), plan.profile.layout.number_the_index
    index = indexing.index_numbers(plan, (draft.fixed_index_pages or 1) if counted else length)
    while len(index) < length:
        index.append(numbering.inserted_after(index[-1]))
    fixed: list[str | None] = []
    for entry, paper in zip(entries, plan.papers, strict=True):
        fixed += entry.fixed_pages if entry.fixed_pages else repeat(None, len(paper.pages))
    if counted and (shared := set(index) & set(fixed)):
        raise api.InputError(
            f"The index would need page {min(shared)}, which a late paper has. Unfix the numbers first."
        )
    body = numbering.around_fixed(fixed, index[-1] if counted else str(plan.start - 1))
    return Numbers(index[:length], body, numbering.around_fixed([entry.fixed_serial for entry in entries], "0"))


def _doubles(plan: Plan, numbers: Sequence[str]) -> Iterator[str]:
    """Warn of a second index, and of second page numbers."""
    found = zip(plan.papers, first_pages(plan.papers), earlier_filing.old_indexes(plan.papers), strict=True)
    if pages := [numbers[first + paper.position(number)] for paper, first, own in found for number in own]:
        yield f"It would have two indexes: an old one is on page {', '.join(pages)}. Tick “Leave out the old index”."
    olds = (
        () if plan.strike_old_numbers else [old for paper in plan.papers for old in earlier_filing.old_numbers(paper)]
    )
    if both := [new for new, old in zip(numbers, olds, strict=False) if any(one.text != new for one in old)]:
        pages_with_two = f"{api.plural(len(both), 'page')}, from page {both[0]},"
        yield f"{pages_with_two} would bear two numbers. Have the old ones struck through."
