"""A program that was written against a release must keep working. `surface.txt` lists what it may rely on.

A line is never removed from that list once it has been released. To add this version's new lines to it, run:
PAPERBOOK_TEST_RECORD=1 ./run test tests/release/test_surface.py
"""

import dataclasses
import enum
import inspect
import os
import re
from pathlib import Path

import click
import pydantic
from fastapi.routing import iter_route_contexts

from paperbook import api, config, testing
from paperbook.cli.main import paperbook as main_command
from paperbook.errors import Exit
from paperbook.plugins import loading
from paperbook.plugins.specs import Hooks
from paperbook.telemetry import metrics
from paperbook.testing import command, fixtures
from paperbook_court_bundle.profiles import Profile
from support import pdfs
from support.world import RULES_CARVE

STORED = Path(__file__).with_name("surface.txt")
REQUIRES = " requires "
"""A line with this is a demand on the caller. Something that was released may lose one, but never gain one."""


def of_command(name, found):
    yield f"command {name}"
    for position, param in enumerate(found.params):
        names = (*param.opts, *param.secondary_opts) if isinstance(param, click.Option) else [f"argument {position}"]
        form = (
            "" if getattr(param, "is_flag", False) else " VALUE..." if param.multiple or param.nargs < 0 else " VALUE"
        )
        yield from (f"command {name} takes {each}{form}" for each in names)
        if param.required:
            yield f"command {name}{REQUIRES}{names[0]}"
    for inner_name, inner in getattr(found, "commands", {}).items():
        yield from of_command(f"{name} {inner_name}", inner)


def keys_in(value, path=""):
    if isinstance(value, list):
        for item in value:
            yield from keys_in(item, f"{path}[]")
    elif isinstance(value, dict):
        for key, item in value.items():
            yield f"{path}.{key}"
            yield from keys_in(item, f"{path}.{key}")


def of_printed_json(paperbook, model):
    """The keys that commands really print, for a bundle that gives each list an entry."""
    petition = "# PETITION\nThe lease is annexed as Annexure P-1, and the notice is annexed as Annexure P-2."
    lease = f"> ANNEXURE P-1\n\n# LEASE DEED\nOn 1 May 2024 the tenant paid Rs. 5,000. {pdfs.PROSE}"
    pages = [f"^ {number}\n{page}" for number, page in enumerate((petition, lease), 1)]
    bundle = paperbook.json("ingest", pdfs.typed(paperbook.folder / "a.pdf", *pages))[0]["id"]
    paperbook("user", "add", "meera@firm.example")
    paperbook.configure(RULES_CARVE + model().leg())
    for arguments in [
        ("ingest", pdfs.filing(paperbook.folder / "b.pdf")),
        ("status", bundle, "--cards"),
        ("check", bundle),
        ("chronology", bundle),
        ("search", "tenant"),
        ("export", bundle, "--out", "export.pdf"),
        ("assemble", bundle, "--out", "filed.pdf"),
        ("ingest", "a.pdf", "--no-wait"),
        ("jobs",),
        ("matter",),
        ("plugins",),
        ("user", "list"),
        ("doctor",),
        ("verify",),
    ]:
        printed = paperbook.json(*arguments)
        yield from (f"json {arguments[0]} {key}" for line in printed for key in keys_in(line))


def of_schema(schema, definitions, path=""):
    """Each key of a JSON schema, and each value that an enum allows. Yields (path, whether it is required)."""
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]]
    yield from ((f"{path} = {value}", False) for value in schema.get("enum", ()))
    for option in schema.get("anyOf", ()):
        yield from of_schema(option, definitions, path)
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict) and "JsonValue" not in schema[key].get("$ref", ""):
            yield from of_schema(schema[key], definitions, f"{path}[]")
    for key, inner in schema.get("properties", {}).items():
        yield f"{path}.{key}", key in schema.get("required", ())
        yield from of_schema(inner, definitions, f"{path}.{key}")


def of_input(owner, schema, definitions):
    yield owner
    for path, required in of_schema(schema, definitions):
        yield f"{owner} takes {path}"
        if required:  # The demand is on whoever sends the object that holds the key.
            parent, _, key = path.rpartition(".")
            yield f"{owner} takes {parent.removesuffix('[]')}{REQUIRES}{key}" if parent else f"{owner}{REQUIRES}{key}"


def of_routes(app):
    for route in iter_route_contexts(app.routes):
        if "/clerks/" not in route.path:  # An isolated clerk must be of the server's own version.
            yield from (f"route {method} {route.path}" for method in route.methods)
    described = app.openapi()
    definitions = described["components"]["schemas"]
    for path, methods in described["paths"].items():
        for method, operation in methods.items():
            owner = f"route {method.upper()} {path}"
            for parameter in (each for each in operation.get("parameters", ()) if each["in"] == "query"):
                yield f"{owner} takes ?{parameter['name']}"
                if parameter["required"]:
                    yield f"{owner}{REQUIRES}?{parameter['name']}"
            for content in operation.get("requestBody", {}).get("content", {}).values():
                yield from of_input(owner, content["schema"], definitions)
            for status, response in operation["responses"].items():
                if status.startswith("2"):
                    yield f"{owner} answers {status}"
                    for content in response.get("content", {}).values():
                        yield from (f"{owner} gives {key}" for key, _ in of_schema(content["schema"], definitions))


def of_settings():
    plugins = {f"config plugins.{name}": entry.load().Settings for name, entry in loading.installed().items()}
    for owner, model in {"config": config.Config, "court profile": Profile, **plugins}.items():
        schema = model.model_json_schema()
        yield from of_input(owner, schema, schema.get("$defs", {}))
    code = "".join(file.read_text() for file in Path(config.__file__).parent.rglob("*.py"))
    yield from (f"variable {name}" for name in re.findall(r'"(PAPERBOOK_\w+)"', code))
    yield from (f"exit status {status.name} = {status.value}" for status in Exit)


def of_metrics():
    for metric in metrics.METRICS:
        yield f"metric {metric.name} is a {type(metric).__name__}"
        for label, values in metric.labels.items():
            yield f"metric {metric.name} has {label}"
            yield from (f"metric {metric.name} has {label} = {value}" for value in values)
    for span in metrics.SPANS:
        yield f"span {span.name}"
        yield from (f"span {span.name} has {attribute}" for attribute in span.attributes)


def of_callable(owner, found):
    if inspect.iscoroutinefunction(found):
        yield f"{owner} is async"
    parameters = [each for each in inspect.signature(found).parameters.values() if each.name != "self"]
    for position, each in enumerate(parameters):
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            continue
        yield f"{owner} takes {each.name}"
        if each.kind is not each.KEYWORD_ONLY:
            yield f"{owner} takes {each.name} at position {position}"
        if each.default is each.empty:
            yield f"{owner}{REQUIRES}{each.name}"


def of_python(name, found):
    owner = f"python {name}"
    yield owner
    if inspect.ismodule(found):
        for inner in found.__all__:
            yield from of_python(f"{name}.{inner}", getattr(found, inner))
    elif inspect.isclass(found):
        if issubclass(found, pydantic.BaseModel):
            found.model_rebuild()  # Until a model is first used, it has no signature.
        ours = [base for base in found.__mro__ if base.__module__.startswith("paperbook")]
        record = dataclasses.is_dataclass(found) or issubclass(found, tuple | pydantic.BaseModel)
        if record or (inspect.isfunction(found.__init__) and not issubclass(found, enum.Enum)):
            yield from of_callable(owner, found if record else found.__init__)
        members = {member for base in ours for member in (*vars(base), *inspect.get_annotations(base))}
        for member in (member for member in members if not member.startswith(("_", "model_"))):
            yield f"{owner}.{member}"
            if inspect.isfunction(method := getattr(found, member, None)):
                yield from of_callable(f"{owner}.{member}", method)
    elif inspect.isfunction(found):
        yield from of_callable(owner, found)


def of_plugin_api():
    yield from of_python("api", api)
    yield from of_python("hooks", Hooks)
    yield from of_python("testing", testing)
    yield from of_python("testing.command.Command", command.Command)
    yield from of_python("testing.command.wait_for", command.wait_for)
    yield from (f"fixture {name}" for name, found in vars(fixtures).items() if "Fixture" in type(found).__name__)


def breaks(released, now):
    """What a program that keeps to the released lines could no longer rely on."""
    gone = [f"gone: {line}" for line in sorted(released - now) if REQUIRES not in line]
    demands = [line for line in sorted(now - released) if REQUIRES in line and line.split(REQUIRES)[0] in released]
    return gone + [f"new demand: {line}" for line in demands]


async def test_the_released_surface_only_grows(web, paperbook, model):
    added_commands = web.world.services.plugins.commands()
    now = {
        *of_command("paperbook", main_command),
        *(line for name, added in added_commands.items() for line in of_command(f"paperbook {name}", added)),
        *of_printed_json(paperbook, model),
        *of_routes(web.app),
        *of_settings(),
        *of_metrics(),
        *of_plugin_api(),
    }
    stored = set(STORED.read_text().splitlines())
    assert not (broken := breaks(stored, now)), "\n".join(broken)
    if os.environ.get("PAPERBOOK_TEST_RECORD"):
        stored |= now
        STORED.write_text("".join(f"{line}\n" for line in sorted(stored)))
    assert sorted(now - stored) == [], "If these are meant to be public for good, record them: see this file's head."


def test_a_lost_name_or_a_new_demand_is_a_break_and_an_addition_is_not():
    def surface(function):
        return set(of_python("f", function))

    released = surface(lambda a, b=1: None)
    assert breaks(released, surface(lambda a=0, b=1, c=2: None) | {"python g", "python g requires x"}) == []
    assert breaks(released, surface(lambda a, b: None)) == ["new demand: python f requires b"]
    assert breaks(released, surface(lambda a, c=2, b=1: None)) == ["gone: python f takes b at position 1"]
