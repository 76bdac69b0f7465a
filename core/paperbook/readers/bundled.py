"""Registers the readers that come with Paperbook, through the same hook that a firm's own readers use."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from paperbook.pdf.children import Children
from paperbook.plugins.specs import ReaderFactory, hookimpl
from paperbook.readers.offline import OfflineReader
from paperbook.readers.openai_protocol import OpenAIReader


@dataclass(frozen=True)
class BundledReaders:
    """Supplies the kinds `offline` and `openai`. It cannot be disabled, since every install needs a reader."""

    children: Children

    @hookimpl
    def readers(self) -> Mapping[str, ReaderFactory]:
        return {"offline": partial(OfflineReader, children=self.children), "openai": OpenAIReader}
