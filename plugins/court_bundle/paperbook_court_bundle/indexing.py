"""A filing's page numbers, and the rows of its index. Laying those out needs fonts, so this runs in a child process."""

from collections.abc import Sequence

from paperbook import api
from paperbook.api import pdf as kit
from paperbook_court_bundle import front, numbering
from paperbook_court_bundle.papers import first_pages
from paperbook_court_bundle.plan import Numbers, Plan


def fresh_numbers(plan: Plan) -> Numbers:
    """Number the index and the papers from the start."""
    count, layout = sum(len(paper.pages) for paper in plan.papers), plan.profile.layout
    index = index_numbers(plan, index_length(plan))
    first = plan.start + (len(index) if layout.number_the_index else 0)
    body = numbering.page_numbers(count, numbering.lettered_pages(plan.papers, layout), first)
    return Numbers(index, body, [str(serial) for serial in range(1, len(plan.papers) + 1)])


def index_length(plan: Plan) -> int:
    """Count the pages of the index of all the papers. That does not depend on their numbers."""
    count = sum(len(paper.pages) for paper in plan.papers)
    return len(lay_out(plan, Numbers([], [""] * count, [""] * len(plan.papers)), [range(count)], 0)[0])


def index_numbers(plan: Plan, count: int) -> list[str]:
    """Return the numbers of an index's pages: figures if the court counts them, or else Roman numerals."""
    return [str(plan.start + at) if plan.profile.layout.number_the_index else _roman(at + 1) for at in range(count)]


def lay_out(
    plan: Plan, numbers: Numbers, parts: Sequence[range], volume: int
) -> tuple[list[list[kit.Mark]], list[tuple[int, front.RowPosition]]]:
    """Lay out a volume's index: the first lists every paper, and another, if it has one, its own.

    `parts` is each volume's range of positions in the body. Returns each page's marks, and each row's place after the
    position in the body that it leads to.
    """
    listed = parts[volume] if volume else range(len(numbers.body))
    rows, firsts = [], []
    for serial, paper, start in zip(numbers.serials, plan.papers, first_pages(plan.papers), strict=True):
        first, last = max(start, listed.start), min(start + len(paper.pages), listed.stop) - 1
        if first > last or (volume and not plan.profile.layout.index_each_volume):
            continue
        firsts.append(first)
        pages = "–".join(dict.fromkeys((numbers.body[first], numbers.body[last])))
        volume_numbers = [next(n for n, part in enumerate(parts, 1) if page in part) for page in (first, last)]
        particulars = paper.particulars
        if paper.label and kit.is_right_to_left(paper.title):  # On the label's line, it would take its direction.
            particulars = f"{paper.label}:{front.NEW_PARAGRAPH}{paper.title}"
        row = {"serial": f"{serial}.", "particulars": particulars, "remarks": paper.remarks, "pages": pages}
        rows.append(row | {f"part_{paper.part}": pages, "volume": api.page_range(*volume_numbers)})
    columns: list[tuple[str, str]] = list(plan.profile.layout.columns.items())
    if plan.max_bytes:
        columns.insert([name for name, _ in columns].index("particulars") + 1, ("volume", "Vol."))
    title = f"INDEX TO VOLUME {volume + 1}" if volume else "INDEX"
    marks, placed = front.lay_out(plan.heading, title, dict(columns), rows)
    return marks, list(zip(firsts, placed, strict=True))


def _roman(number: int) -> str:
    tens, ones = divmod(number, 10)
    return ("x" * tens).replace("xxxxx", "l").replace("xxxx", "xl") + {4: "iv", 9: "ix"}.get(
        ones, "v" * (ones // 5) + "i" * (ones % 5)
    )
