"""A hook, setting, counter or flag that the docs leave out fails here."""

import re
import shutil
import tomllib
from pathlib import Path

import click
import pytest

from paperbook import app, config
from paperbook.cli.main import paperbook
from paperbook.layout import fitted
from paperbook.plugins.interfaces import BundleView, Desk
from paperbook.plugins.manager import HOOKS
from paperbook.plugins.specs import Settle
from paperbook.telemetry import metrics

DOCS = Path(__file__).parents[1] / "docs"


def missing(names, page):
    text = (DOCS / page).read_text()
    return [name for name in names if not re.search(rf"[`\[]{re.escape(name)}\b", text)]


def test_every_setting_is_documented():
    tables = config.Config.model_fields.items()
    keys = [f"{table}.{key}" for table, field in tables for key in field.annotation.model_fields]
    assert missing([*keys, *config.Leg.model_fields], "configuration.md") == []


def test_every_hook_is_documented():
    methods = [name for handed in (Settle, Desk, BundleView) for name in vars(handed) if name[0] != "_"]
    assert missing([*HOOKS, *methods], "plugins.md") == []


def test_the_registry_names_every_metric_and_span_in_the_code_and_the_docs():
    names = {entry.name for entry in (*metrics.METRICS, *metrics.SPANS)}
    values = [str(value) for metric in metrics.METRICS for label in metric.labels.values() for value in label]
    attributes = [attribute for span in metrics.SPANS for attribute in span.attributes]
    assert missing([*names, *values, *attributes], "monitoring.md") == []

    written = [DOCS / "monitoring.md", *(DOCS.parent / "deploy/monitoring").iterdir()]
    named = {
        name for file in written for name in re.findall(r"(?<![\w/.-])paperbook[_.][a-z_]+\b(?!\.)", file.read_text())
    }
    assert {re.sub("_(bucket|count|sum)$", "", name) for name in named} <= names

    files = [file for folder in ("core", "plugins") for file in (DOCS.parent / folder).rglob("*.py")]
    code = "".join(file.read_text() for file in files if file.name != "metrics.py")
    assert not re.search(r"\b(Counter|Histogram|Gauge|Span)\(\s*\"paperbook|start_as_current_span", code)
    entries = [name for name, value in vars(metrics).items() if isinstance(value, metrics.Metric | metrics.Span)]
    assert [name for name in entries if not re.search(rf"\b{name}\b", code)] == []


def test_every_command_and_flag_is_documented():
    commands = [*paperbook.commands.values(), *paperbook.commands["user"].commands.values()]
    flags = [param.opts[0] for command in commands for param in command.params if isinstance(param, click.Option)]
    assert missing([*(f"paperbook {name}" for name in paperbook.commands), *flags], "commands.md") == []


def test_every_plugins_command_and_flag_is_documented():
    commands = app.set_up(None).plugins.commands()
    flags = [param.opts[0] for command in commands.values() for param in command.params if param.opts[0][0] == "-"]
    names = [*(f"paperbook {name}" for name in commands), *flags]
    assert missing(missing(missing(names, "before-the-hearing.md"), "versions.md"), "filing.md") == []


EXAMPLES = [
    pytest.param(example, id=page.name)
    for page in (DOCS.parent / "README.md", *sorted(DOCS.glob("*.md")))
    for example in re.findall(r"```toml\n(.*?)```", page.read_text(), re.S)
]


@pytest.mark.parametrize("example", EXAMPLES)
def test_every_example_of_a_config_loads(tmp_path, example):
    shutil.copy(fitted.BUILT_IN, tmp_path / "models.json")
    (tmp_path / "paperbook.toml").write_text(example)
    tables = tomllib.loads(example)
    if "project" in tables:  # A plugin's pyproject.toml.
        assert tables["project"]["entry-points"]["paperbook"]
    elif tables.get("plugins", {}).keys() - {"disabled", *app.set_up(None).plugins.names}:  # The tutorial's own plugin.
        assert config.load(tmp_path / "paperbook.toml") != config.Config()
    else:
        assert app.set_up(tmp_path / "paperbook.toml").config != config.Config()


@pytest.mark.parametrize(("name", "external"), [("local-model", [False, False]), ("hosted-models", [True] * 3)])
def test_the_shipped_configs_load(name, external):
    chain = app.set_up(DOCS.parent / f"deploy/{name}.toml").chain
    assert [link.leg.is_external for link in chain] == external
