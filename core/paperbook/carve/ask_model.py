"""Asking the chain for a carve, and setting its answer beside the rules'."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

from paperbook.carve.evidence import Evidence
from paperbook.carve.excerpts import with_rules
from paperbook.chain.backend import Backend
from paperbook.chain.seat import Answer, Seat
from paperbook.db.connection import Pool, retry_through_outages
from paperbook.db.tables import pages, runs
from paperbook.db.tables.bundles import BundleRow
from paperbook.domain.envelope import Envelope
from paperbook.domain.pages import Page
from paperbook.domain.reader import ReaderError, Request
from paperbook.domain.steps import Proposal, Proposed, Start, Step
from paperbook.domain.text import page_range
from paperbook.layout.dates import Dates
from paperbook.layout.labels import opening
from paperbook.layout.quotes import MemberText
from paperbook.plugins.manager import Plugins

RULES = "rules"


class Decided(NamedTuple):
    starts: Sequence[Start]
    carved_by: str
    warning: str | None = None


@dataclass(frozen=True)
class ModelCarver:
    """Asks the chain where a bundle's members start."""

    enabled: bool
    """Whether the config allows it, and a leg's reader can carve."""
    pool: Pool
    plugins: Plugins
    backend_for: Callable[[UUID], Backend]
    dates: Dates

    def will_ask(self, bundle: BundleRow) -> bool:
        """Whether a model is asked to carve this bundle. A portfolio's members are already known."""
        return self.enabled and bundle.pages > 1 and not bundle.parts

    async def decide(self, bundle: BundleRow, run_id: UUID, evidence: Evidence, rules: Sequence[Start]) -> Decided:
        """The model's carve, or the rules' if no model answers. An answer is stored, so a retry does not pay again."""
        if not self.will_ask(bundle):
            return Decided(rules, RULES)
        async with self.pool.connection() as conn:
            if kept := await runs.decision(conn, run_id):
                return Decided([Start.model_validate(start) for start in kept["starts"]], kept["carved_by"])
        decided = await self._ask(bundle, run_id, evidence, rules)

        async def keep() -> None:
            async with self.pool.connection() as conn:
                starts = [start.model_dump() for start in decided.starts]
                await runs.keep_decision(conn, run_id, {"starts": starts, "carved_by": decided.carved_by})

        if decided.warning is None:
            await retry_through_outages(keep)
        return decided

    async def _ask(self, bundle: BundleRow, run_id: UUID, evidence: Evidence, rules: Sequence[Start]) -> Decided:
        envelope = Envelope(
            run_id=run_id,
            bundle_id=bundle.id,
            generation=None,
            ordinal=None,
            label=None,
            first_page=1,
            last_page=bundle.pages,
            fence_key=bundle.sha256,
            urgent=bundle.urgent,
            note=bundle.note,
        )
        by_page = {start.first_page: start for start in rules}
        excerpts = [Page(p.number, p.source, with_rules(p.excerpt, by_page.get(p.number))) for p in evidence.pages]
        request = Request(Step.CARVE, envelope, excerpts, {}, self.plugins.prompt_blocks(Step.CARVE))
        seat = Seat(self.backend_for(run_id), [request])
        try:
            proposed = _starts_of(await seat.read(request))
        except ReaderError as error:
            return Decided(rules, RULES, f"No model answered the carve, so the rules' carve stands ({error}).")

        ruled_ends = dict(zip(by_page, _ends(list(by_page), bundle.pages), strict=True))
        starts = []
        for member, last in zip(proposed, _ends([member.first_page for member in proposed], bundle.pages), strict=True):
            first = member.first_page
            ruled = by_page.get(first)
            # Its pages are needed only to bear out what the model says and the rules do not.
            news = member.title or (member.label and member.label != (ruled and ruled.label))
            opening_pages = await self._pages(bundle, first, min(first + 1, last)) if news else []
            own = MemberText(opening_pages, self.dates)
            starts.append(_compare(member, last, ruled, ruled_ends.get(first), own))
        return Decided(starts, seat.alias)

    async def _pages(self, bundle: BundleRow, first: int, last: int) -> list[Page]:
        async def load() -> list[Page]:
            async with self.pool.connection() as conn:
                return await pages.between(conn, bundle.id, first, last)

        return await retry_through_outages(load)  # An answer that was paid for may be in hand.


def _ends(firsts: list[int], pages: int) -> list[int]:
    return [first - 1 for first in firsts[1:]] + [pages]


def _starts_of(answers: Sequence[Answer]) -> list[Proposed]:
    starts: dict[int, Proposed] = {}
    for answer in answers:
        if isinstance(proposal := answer.result, Proposal):
            carried_over = proposal.continues and proposal.members[0].first_page > 1
            for member in proposal.members[carried_over:]:
                starts.setdefault(member.first_page, member)
    return [starts[page] for page in sorted(starts)]


def _compare(member: Proposed, last: int, ruled: Start | None, ruled_last: int | None, own: MemberText) -> Start:
    """The model's cut stands. Its label and title stand only where the member's first pages show them."""
    doubts = [ruled.doubt] if ruled and ruled.doubt else []
    if ruled is None:
        doubts.append("the model starts a document here, and the rules do not")
    elif ruled_last != last:
        doubts.append(
            f"the model makes it pages {page_range(member.first_page, last)}, and the rules end it on {ruled_last}"
        )

    label = ruled.label if ruled else None
    if member.label and member.first_page > 1:
        said = str(found[0]) if (found := opening(member.label)) else member.label
        if said.casefold() != (label or "").casefold():
            doubts.append(f"the model and the rules differ on its label (the rules: {label or 'none'})")
            label = label or (said if len(said) <= 40 and own.find(member.label, member.first_page) else None)
    supported = member.title if member.title and len(member.title) <= 300 and own.has_words(member.title) else None
    return Start(
        first_page=member.first_page,
        label=label,
        title=(ruled.title if ruled and ruled_last == last else None) or supported,
        why=ruled.why if ruled else "the model's carve",
        doubt="; ".join(doubts) or None,
    )
