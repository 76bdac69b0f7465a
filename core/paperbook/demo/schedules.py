"""Generates the demo's long tables from fixed seeds: a bank statement, a stock register and meter readings."""

import datetime
import random
from collections.abc import Callable, Iterator

from paperbook.demo.typist import BOTTOM, LEFT, Typist

_TRADERS = ("Nilgiri Apple Traders", "Sahyog Potato Growers", "Meher Dairy", "Konkan Seafoods", "Tulsi Seeds")
_CHARGES = ("Wages", "Diesel", "Ammonia refill", "Compressor spares", "Insurance premium", "Transport")
_SIZE, _LEADING = 8.5, 15

Rows = Callable[[random.Random, Iterator[datetime.date]], Iterator[str]]
"""A generator of one table's lines: the heading, and then a row for each date."""


def rupees(amount: int) -> str:
    """Format a number with Indian digit grouping: 12,34,567."""
    digits = str(amount)
    head = digits[:-3]
    return ",".join([*reversed([head[max(0, i - 2) : i] for i in range(len(head), 0, -2)]), digits[-3:]])


def _bank(rng: random.Random, days: Iterator[datetime.date]) -> Iterator[str]:
    yield f"{'Date':12}{'Narration':34}{'Debit':>12}{'Credit':>12}{'Balance':>14}"
    balance = 2_840_000
    for day in days:
        amount = rng.randrange(40, 2400) * 50
        paid = rng.random() < balance / 6_000_000 and amount < balance
        balance += -amount if paid else amount
        narration = rng.choice(_CHARGES) if paid else f"NEFT {rng.choice(_TRADERS)}"
        debit, credit = (rupees(amount), "") if paid else ("", rupees(amount))
        yield f"{day:%d.%m.%Y}  {narration:34}{debit:>12}{credit:>12}{rupees(balance):>14}"


def _stock(rng: random.Random, days: Iterator[datetime.date]) -> Iterator[str]:
    yield f"{'Date':12}{'Lot':8}{'Depositor':30}{'Chamber':>9}{'Crates':>10}{'Weight kg':>15}"
    for lot, day in enumerate(days, 1001):
        crates, depositor = rng.randrange(20, 400), rng.choice(_TRADERS)
        yield f"{day:%d.%m.%Y}  {lot:<8}{depositor:30}{rng.randrange(1, 7):>9}{crates:>10}{rupees(crates * 22):>15}"


def _meter(rng: random.Random, days: Iterator[datetime.date]) -> Iterator[str]:
    yield f"{'Date':12}{'Opening kWh':>16}{'Closing kWh':>16}{'Units':>12}{'Demand kVA':>14}{'Chamber C':>14}"
    reading = 418_200
    for day in days:
        units, demand, temperature = rng.randrange(180, 420), rng.randrange(210, 340), rng.uniform(1.5, 4)
        yield f"{day:%d.%m.%Y}  {reading:>16}{reading + units:>16}{units:>12}{demand:>14}{temperature:>14.1f}"
        reading += units


TABLES: dict[str, Rows] = {"bank": _bank, "stock": _stock, "meter": _meter}


def type_table(typist: Typist, name: str, first: datetime.date, last: datetime.date, last_page: int) -> None:
    """Fill the pages from here to `last_page` with rows dated from `first` to `last`."""
    start, pages = len(typist.pages), last_page - len(typist.pages) + 1

    def days() -> Iterator[datetime.date]:
        while True:
            yield first + (last - first) * ((len(typist.pages) - start + typist.y / BOTTOM) / pages)

    rows = TABLES[name](random.Random(name), days())
    heading = next(rows)
    while True:
        typist.put(heading, LEFT, typist.y, "M", _SIZE)
        typist.rule(typist.y + 5)
        typist.y += _LEADING + 4
        while typist.y < BOTTOM - 50:
            typist.put(next(rows), LEFT, typist.y, "M", _SIZE)
            typist.y += _LEADING
        if len(typist.pages) >= last_page:
            return
        typist.new_page()
