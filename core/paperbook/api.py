"""The only module that a plugin imports. docs/plugins.md describes it."""

from paperbook.config import ConfigPath, Leg, Settings
from paperbook.dates import in_words as date_in_words
from paperbook.errors import ChildError, ConfigError, StoreError
from paperbook.hooks.specs import Job, Panel, Plugin, Settle, hookimpl
from paperbook.hooks.views import BundleView
from paperbook.metrics import INDEX_REFRESH
from paperbook.model.bundle import UNTITLED, Bundle, BundleState, MemberState, Row, counts
from paperbook.model.envelope import FAMILY_CONTEXT_LIMIT, Family
from paperbook.model.reader import PromptBlock, Reader, ReaderError, Request, TransientError
from paperbook.model.steps import Card, Classification, Segments, Step
from paperbook.text import page_range, shorten

__all__ = [
    "FAMILY_CONTEXT_LIMIT",
    "INDEX_REFRESH",
    "UNTITLED",
    "Bundle",
    "BundleState",
    "BundleView",
    "Card",
    "ChildError",
    "Classification",
    "ConfigError",
    "ConfigPath",
    "Family",
    "Job",
    "Leg",
    "MemberState",
    "Panel",
    "Plugin",
    "PromptBlock",
    "Reader",
    "ReaderError",
    "Request",
    "Row",
    "Segments",
    "Settings",
    "Settle",
    "Step",
    "StoreError",
    "TransientError",
    "counts",
    "date_in_words",
    "hookimpl",
    "page_range",
    "shorten",
]
