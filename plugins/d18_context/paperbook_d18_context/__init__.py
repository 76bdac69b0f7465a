"""The `d18_context` plugin."""

from paperbook import api

MOST_PARTIES = 8


class FamilyContext(api.Plugin):
    """Has the main document read first, and tells each annexure's clerk about it."""

    @api.hookimpl
    def family_context(self, family: api.Family) -> str:
        about = "\n".join(_about_main(family))
        entries = [_entry(row) for row in family.members]
        # `about` is bounded well under the limit, so it is always the list that gives way.
        room = api.FAMILY_CONTEXT_LIMIT - len(about) - len(f"\nDocuments in the bundle:\nand {len(entries)} more")
        listed: list[str] = []
        for entry in entries:
            room -= len(entry) + 1
            if room < 0:
                listed.append(f"and {len(entries) - len(listed)} more")
                break
            listed.append(entry)
        return "\n".join([about, "Documents in the bundle:", *listed])


def _about_main(family: api.Family) -> list[str]:
    main, kind, card = family.members[0], family.classification, family.card
    name = main.title
    if not main.approved and not (card and card.title) and kind and kind.suggested_name:
        name = kind.suggested_name
    lines = [f"Main document: {api.shorten(name, 250)}"]
    if kind and kind.kind:
        lines.append(f"Kind: {api.shorten(kind.kind.value, 60)}")
    if card and card.parties:
        named = [f"{party.name} ({party.role})" if party.role else party.name for party in card.parties]
        more = [f"and {len(named) - MOST_PARTIES} more"] if len(named) > MOST_PARTIES else []
        lines.append(f"Parties: {api.shorten('; '.join(named[:MOST_PARTIES] + more), 550)}")
    if card and card.summary:
        lines.append(f"Summary: {api.shorten(card.summary, 900)}")
    if card is None:
        lines.append("The main document could not be read.")
    return lines


def _entry(row: api.Row) -> str:
    name = row.label or ("Main document" if row.ordinal == 0 else "Unlabelled")
    pages = f"pages {api.page_range(row.first_page, row.last_page)}"
    titled = row.ordinal > 0 and row.title != api.UNTITLED
    return f"- {name}, {pages}: {api.shorten(row.title, 80)}" if titled else f"- {name}, {pages}"
