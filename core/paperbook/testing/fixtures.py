"""pytest fixtures for a plugin's tests: `pytest_plugins = ["paperbook.testing.fixtures"]`."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from paperbook.demo.markup import type_line
from paperbook.demo.typist import Typist
from paperbook.testing import ScriptedModel
from paperbook.testing.command import Command

_PAGES = (
    "# WRIT PETITION\nThe lease is annexed as Annexure P-1, and the notice to quit as Annexure P-2.",
    "> ANNEXURE P-1\n\n# LEASE DEED\nThis deed is made on 31 March 2025 between Asha Rao and Bela Shah.",
    "> ANNEXURE P-2\n\n# NOTICE TO QUIT\n> Dated: 1 December 2025\nYou are required to leave within thirty days.",
)


@pytest.fixture
def paperbook(tmp_path: Path) -> Iterator[Command]:
    """A runner for the real `paperbook` command, with every installed plugin and its own private Postgres."""
    with Command(tmp_path) as command:
        yield command


@pytest.fixture
def sample_bundle(tmp_path: Path) -> Path:
    """The path of a three-page PDF: a fictional petition and two annexures, of one page each."""
    typist = Typist()
    for page in _PAGES:
        typist.new_page()
        for line in page.split("\n"):
            type_line(typist, line, leading=1.4)
    typist.save(file := tmp_path / "Rao v Shah.pdf")
    return file


@pytest.fixture
def scripted_model() -> Iterator[ScriptedModel]:
    """A running `ScriptedModel`. Put `scripted_model.leg()` in the config to have Paperbook use it."""
    with ScriptedModel() as model:
        yield model
