"""Scores the carve on generated paper books: .venv/bin/python bench/paper_books.py [--scanned] [--seeds 1 40]"""

import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import click

from paperbook.carve.evidence import Evidence, features_of
from paperbook.carve.scoring import choose_starts
from paperbook.demo.paper_book import write_paper_book
from paperbook.demo.scanner import scan
from paperbook.extract.page_text import extract, recognise


def score(seed: int, scanned: bool) -> Counter[str]:
    """Generate one paper book, carve it, and count what was right and wrong."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "book.pdf")
        truth = write_paper_book(file, seed)
        numbers = range(1, max(truth.printed) + 1)
        if scanned:
            scan(file, {number: (number + seed) % 4 if (number + seed) % 9 == 0 else 0 for number in numbers}, seed)
        typed, need_ocr = extract(file, numbers)
        pages = sorted([*typed, *(recognise(file, number) for number in need_ocr)], key=lambda page: page.number)
    evidence = Evidence(features_of(pages), [])
    starts = choose_starts(evidence)

    def spans(firsts: list[int]) -> list[tuple[int, int]]:
        return list(zip(firsts, [*firsts[1:], len(pages) + 1], strict=True))

    wanted = dict(zip(spans([page for page, _, _ in truth.members]), truth.members, strict=True))
    got = dict(zip(spans([start.first_page for start in starts]), starts, strict=True))
    right, exact = wanted.keys() & got.keys(), wanted.keys() == got.keys()
    if not exact:
        click.echo(f"seed {seed}: wanted {[span[0] for span in wanted]}, got {[span[0] for span in got]}")
    return Counter(
        books=1,
        exact=exact,
        wrong_unflagged=not exact and not any(start.doubt for start in starts),
        wanted=len(wanted),
        got=len(got),
        right=len(right),
        right_but_flagged=sum(bool(got[span].doubt) for span in right),
        labels_right=sum(got[span].label == wanted[span][1] for span in right),
        numbered_pages=len(truth.printed),
        numbers_right=sum(truth.printed.get(page) == found.text for page, found in evidence.printed.items()),
        numbers_wrong=sum(truth.printed.get(page) != found.text for page, found in evidence.printed.items()),
    )


@click.command()
@click.option("--scanned", is_flag=True)
@click.option("--seeds", nargs=2, type=int, default=(1, 40))
def main(scanned: bool, seeds: tuple[int, int]) -> None:
    chosen = range(seeds[0], seeds[1] + 1)
    with ProcessPoolExecutor() as pool:
        total = sum(pool.map(score, chosen, [scanned] * len(chosen)), Counter[str]())
    click.echo(f"document F1 {2 * total['right'] / (total['wanted'] + total['got']):.3f} {dict(total)}")


if __name__ == "__main__":
    main()
