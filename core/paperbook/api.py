"""The public plugin API, and the only module that a plugin imports. docs/plugins.md describes it."""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from paperbook.config import ConfigPath, Leg, Settings
from paperbook.domain.bundle import UNTITLED, Bundle, BundleState, MemberState, Place, Row, counts
from paperbook.domain.citing import Citations
from paperbook.domain.documents import Document
from paperbook.domain.envelope import FAMILY_CONTEXT_LIMIT, Family
from paperbook.domain.file_order import in_natural_order, is_system_file
from paperbook.domain.ocr import OcrEngine, OcrPage, OcrWord
from paperbook.domain.pages import Line, Page, Printed, TextSource
from paperbook.domain.reader import PromptBlock, Question, Reader, ReaderError, Request, TransientError
from paperbook.domain.scripts import missing_ocr_data
from paperbook.domain.steps import Card, Classification, Readings, Segments, Step
from paperbook.domain.text import occurrences, one_line, page_list, page_range, plural, shorten
from paperbook.domain.versions import PageMatch
from paperbook.errors import ChildError, ConfigError, InputError, LockedError, NotFoundError, StoreError, TooLargeError
from paperbook.layout.contents import index_of
from paperbook.layout.dates import Dates
from paperbook.layout.dates import in_words as date_in_words
from paperbook.layout.english import is_english
from paperbook.layout.labels import Label
from paperbook.layout.margins import in_body
from paperbook.layout.mentions import Mention, mentions
from paperbook.layout.ocr_damage import by_shape, with_dates_mended, with_figures_mended
from paperbook.layout.page_counts import counts as page_counts
from paperbook.layout.quotes import quote_for
from paperbook.layout.same_text import alike_but_for_ocr, body_lines, body_words
from paperbook.layout.sums import money, sums
from paperbook.plugins.converting import Converter, Incoming, Part
from paperbook.plugins.document_filter import DocumentFilter
from paperbook.plugins.interfaces import (
    Answered,
    BundleView,
    Caller,
    Desk,
    File,
    MatterView,
    MemberView,
    Settle,
    Source,
)
from paperbook.plugins.signing_in import Identity, SignInAttempt, SignInMethod
from paperbook.plugins.specs import Chore, Job, Panel, Plugin, Route, Scope, hookimpl
from paperbook.plugins.table_export import Table
from paperbook.telemetry.metrics import INDEX_REFRESH, Counter

if TYPE_CHECKING:
    from paperbook.pdf import kit as pdf
else:

    def __getattr__(name: str) -> ModuleType:
        if name == "pdf":  # Only a child process may load the PDF libraries.
            return import_module("paperbook.pdf.kit")
        raise AttributeError(f"paperbook.api has no {name}")


__all__ = [
    "FAMILY_CONTEXT_LIMIT",
    "INDEX_REFRESH",
    "UNTITLED",
    "Answered",
    "Bundle",
    "BundleState",
    "BundleView",
    "Caller",
    "Card",
    "ChildError",
    "Chore",
    "Citations",
    "Classification",
    "ConfigError",
    "ConfigPath",
    "Converter",
    "Counter",
    "Dates",
    "Desk",
    "Document",
    "DocumentFilter",
    "Family",
    "File",
    "Identity",
    "Incoming",
    "InputError",
    "Job",
    "Label",
    "Leg",
    "Line",
    "LockedError",
    "MatterView",
    "MemberState",
    "MemberView",
    "Mention",
    "NotFoundError",
    "OcrEngine",
    "OcrPage",
    "OcrWord",
    "Page",
    "PageMatch",
    "Panel",
    "Part",
    "Place",
    "Plugin",
    "Printed",
    "PromptBlock",
    "Question",
    "Reader",
    "ReaderError",
    "Readings",
    "Request",
    "Route",
    "Row",
    "Scope",
    "Segments",
    "Settings",
    "Settle",
    "SignInAttempt",
    "SignInMethod",
    "Source",
    "Step",
    "StoreError",
    "Table",
    "TextSource",
    "TooLargeError",
    "TransientError",
    "alike_but_for_ocr",
    "body_lines",
    "body_words",
    "by_shape",
    "counts",
    "date_in_words",
    "hookimpl",
    "in_body",
    "in_natural_order",
    "index_of",
    "is_english",
    "is_system_file",
    "mentions",
    "missing_ocr_data",
    "money",
    "occurrences",
    "one_line",
    "page_counts",
    "page_list",
    "page_range",
    "pdf",
    "plural",
    "quote_for",
    "shorten",
    "sums",
    "with_dates_mended",
    "with_figures_mended",
]
