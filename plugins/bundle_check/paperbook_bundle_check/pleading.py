"""The pleading against the record, and the sums in it that are findings."""

from collections.abc import Sequence
from decimal import Decimal
from uuid import UUID

from pydantic import BaseModel, Field

from paperbook import api
from paperbook_bundle_check import record
from paperbook_bundle_check.annexures import MainDocument
from paperbook_bundle_check.findings import FindingCollector, Kind, Quoted
from paperbook_bundle_check.particulars import Standing
from paperbook_bundle_check.record import Compared, Passage, Statement

DEADLINE_SECONDS = 120


class Stated(BaseModel):
    """A date or a sum in a sentence."""

    kind: str = Field(description="`date` or `amount`.")
    written: str
    labels: list[str] = Field(description="The annexures that are cited for it.")
    standing: Standing
    compare: Quoted | None = Field(description="Where the annexure has it, or else has another that may be meant.")


class Bearing(BaseModel):
    """The passage of one annexure that bears on a sentence. If none was found, `quote` is null."""

    label: str
    place: Quoted


class Pleaded(Quoted):
    """A sentence of the main document that cites annexures. `quote` may begin with the sentence before."""

    record: list[Bearing]
    stated: list[Stated]


class Pleading(BaseModel):
    """Each sentence of a bundle's main document that cites an annexure, in order."""

    id: UUID
    generation: int | None
    sentences: list[Pleaded]


async def against_record(view: api.BundleView) -> Pleading:
    """Set each sentence of the main document that cites an annexure beside the passage that bears on it."""
    return await view.remember("record", Pleading, _against_record)


async def _against_record(view: api.BundleView) -> Pleading:
    bundle, desk = view.bundle, view.desk
    if not bundle.members:
        raise api.InputError(f"The bundle has {bundle.tally}.")
    pages, readings = await view.pages(1, bundle.members[0].last_page), (await view.readings())[0]
    statements, dates = await desk.in_child(_statements, bundle, pages, readings, desk.dates, deadline=DEADLINE_SECONDS)
    citing: dict[api.Row, list[Statement]] = {}
    for statement in statements:
        for row in statement.rows:
            citing.setdefault(row, []).append(statement)
    compared: dict[tuple[Statement, int], Compared] = {}
    for row, own in citing.items():
        its_pages = await view.pages(row.first_page, row.last_page)
        results = await desk.in_child(_compare, row, its_pages, own, dates, desk.dates, deadline=DEADLINE_SECONDS)
        compared |= {(statement, row.ordinal): result for statement, result in zip(own, results, strict=True)}
    places = FindingCollector(bundle, view.printed)
    sentences = [_pleaded(one, [compared[one, row.ordinal] for row in one.rows], places) for one in statements]
    return Pleading(id=bundle.id, generation=bundle.generation, sentences=sentences)


def _statements(
    bundle: api.Bundle, pages: Sequence[api.Page], readings: api.Readings, dates: api.Dates
) -> tuple[list[Statement], api.Dates]:
    return record.statements(MainDocument(bundle, pages, readings)), dates.for_document(page.text for page in pages)


def _compare(
    row: api.Row, pages: Sequence[api.Page], statements: Sequence[Statement], of_main: api.Dates, dates: api.Dates
) -> list[Compared]:
    annexure = record.Annexure(row, pages, dates)
    return [annexure.compare(statement, of_main) for statement in statements]


def _pleaded(statement: Statement, compared: Sequence[Compared], places: FindingCollector) -> Pleaded:
    def quoted(passage: Passage | None) -> Quoted | None:
        return places.quoted(*passage) if passage else None

    stated = []
    for results in zip(*(one.particulars for one in compared), strict=True):
        # Where several annexures are cited for it, any one of them will do.
        own = statement.rows_for(results[0][0].written)
        one, standing, near = min(
            (results[at] for at in own),
            key=lambda result: (result[1] is Standing.NOT_FOUND, result[1] is Standing.UNSURE, not result[2]),
        )
        kind = "amount" if isinstance(one.value, Decimal) else "date"
        labels = [statement.rows[at].short_name for at in own]
        stated.append(Stated(kind=kind, written=one.written, labels=labels, standing=standing, compare=quoted(near)))
    bearings = [
        Bearing(label=row.short_name, place=quoted(one.passage) or places.quoted(row.first_page, None))
        for row, one in zip(statement.rows, compared, strict=True)
    ]
    return Pleaded(**dict(places.quoted(statement.page, statement.words)), record=bearings, stated=stated)


def check_amounts(pleading: Pleading, notes: FindingCollector) -> None:
    """Report each sum that a citing sentence states and its annexure lacks, if the annexure has another sum."""
    unchecked = []
    for sentence in pleading.sentences:
        for one in (one for one in sentence.stated if one.kind == "amount" and one.standing is not Standing.FOUND):
            labels = " or ".join(one.labels)
            if one.standing is Standing.UNSURE or one.compare is None:
                unchecked.append(f"{one.written} in {labels}")
                continue
            message = f"The main document gives the sum {one.written}, which is not in {labels}."
            notes.add_finding(
                Kind.AMOUNT_MISMATCH, sentence.page, sentence.quote, message, one.compare.member_name, one.compare
            )
    if unchecked:
        listed = api.shorten("; ".join(dict.fromkeys(unchecked)), 600)
        notes.not_checked.append(
            f"These sums were not found, but may be a total, be misread or come from elsewhere: {listed}."
        )
