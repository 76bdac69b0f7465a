"""The catalogue of document kinds, each with the phrases that name it in a heading."""

from collections.abc import Mapping, Sequence

KINDS: dict[str, tuple[str, ...]] = {
    "petition": ("petition", "plaint", "complaint", "statement of claim", "memorandum of appeal"),
    "application": ("application", "motion", "notice of motion"),
    "reply": ("reply", "response", "rejoinder", "surreply", "written statement", "objections", "opposition"),
    "submissions": ("submissions", "factum", "brief", "skeleton argument"),
    "affidavit": ("affidavit", "declaration", "witness statement"),
    "order": ("order", "judgment", "judgement", "decree", "endorsement", "award"),
    "transcript": ("transcript", "deposition"),
    "vakalatnama": ("vakalatnama", "power of attorney"),
    "agreement": ("agreement", "contract", "deed", "lease", "memorandum of understanding", "guarantee"),
    "notice": ("notice", "summons", "invitation for bids"),
    "notification": ("notification", "circular", "office memorandum", "अधिसूचना"),
    "letter": ("letter", "representation"),
    "email": ("email", "e-mail"),
    "resolution": ("resolution", "minutes"),
    "report": ("report",),
    "statement": ("statement", "ledger", "register", "balance sheet", "forecast", "projections"),
    "invoice": ("invoice", "bill", "receipt", "challan"),
    "certificate": ("certificate", "licence", "license", "permit"),
    "guidelines": ("guidelines", "policy", "standard operating procedure", "manual"),
}


def catalogue(extra: Mapping[str, Sequence[str]]) -> dict[str, tuple[str, ...]]:
    """Merge the firm's `extra` kinds with the built-in ones. The firm's come first, so they win a shared phrase."""
    configured = {kind: (kind, *phrases, *KINDS.get(kind, ())) for kind, phrases in extra.items()}
    return configured | {kind: phrases for kind, phrases in KINDS.items() if kind not in configured}
