"""The commands and their flags. Each imports its implementation only when it runs, so that `--help` is quick."""

import os
import sys
from pathlib import Path
from typing import Any

import click

from paperbook.cli import operator
from paperbook.cli.plugin_commands import WithPlugins
from paperbook.cli.user import user
from paperbook.errors import Exit, PaperbookError

_path = click.Path(path_type=Path, readable=False)
_out = click.option("--out", type=_path, metavar="DIR", help="Write the member PDFs and Index.pdf here.")
_bundle = click.argument("bundle", metavar="ID")
_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object per bundle.")


@click.group(cls=WithPlugins, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="paperbook", prog_name="paperbook")
def paperbook() -> None:
    """Cut a court bundle into its documents, read each one, and keep its index true."""


@paperbook.command()
@_out
@_json
def demo(out: Path | None, as_json: bool) -> Exit:
    """Make a fictional 307-page bundle and ingest it."""
    _start_children(2)
    from paperbook.cli.ingest import demo

    return demo(out, as_json)


@paperbook.command()
@click.argument("files", nargs=-1, required=True, type=_path, metavar="FILE...")
@_out
@_json
@click.option("--no-wait", is_flag=True, help="Only queue the work, for a worker to do.")
@click.option("--password", metavar="P", help="The password that opens the files. It is not stored.")
@click.option("--volumes", is_flag=True, help="The files are the volumes of one bundle, in order.")
@click.option("--urgent", is_flag=True, help="Put these before other work.")
@click.option("--matter", metavar="NAME", help="The matter that the bundles belong to. Default: the first.")
@click.option("--note", metavar="TEXT", help="Counsel's note, for a language model to bear in mind.")
@click.option("--replaces", metavar="ID", help="It is a new version of this bundle. `none` undoes that.")
def ingest(
    files: tuple[Path, ...], out: Path | None, as_json: bool, no_wait: bool, volumes: bool, **submission: Any
) -> Exit:
    """Cut, read and index each file or folder as a bundle."""
    if submission["replaces"] is not None and len(files) > 1 and not volumes:
        raise click.UsageError("--replaces takes one file, or several with --volumes.")
    _start_children(1 if no_wait else 2)
    from paperbook.cli.ingest import ingest

    return ingest([files] if volumes else [(file,) for file in files], out, as_json, wait=not no_wait, **submission)


@paperbook.command()
@click.argument("name", required=False)
@click.option("--local-only/--allow-external", default=None, help="Whether its text is kept from external legs.")
@click.option("--new", is_flag=True, help="Make the matter.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object per matter.")
def matter(name: str | None, local_only: bool | None, new: bool, as_json: bool) -> Exit:
    """List the matters, make one, or mark one local-only."""
    if name is None and (new or local_only is not None):
        raise click.UsageError("Give the matter's NAME.")
    from paperbook.cli.matter import matter

    return matter(name, local_only, as_json, new=new)


@paperbook.command()
@click.argument("bundle", required=False, metavar="[ID]")
@_out
@_json
@click.option("--wait", is_flag=True, help="Follow it to the end. This works no jobs.")
@click.option("--cards", is_flag=True, help="Show what was read in each member, with pages and quotes.")
def status(bundle: str | None, out: Path | None, as_json: bool, wait: bool, cards: bool) -> Exit:
    """Show one bundle, or list them all. The first few characters of an id will do."""
    if bundle is None and (out or cards):
        raise click.UsageError("--out and --cards need a bundle's ID.")
    from paperbook.cli.status import status

    return status(bundle, out, as_json, wait=wait, cards=cards)


@paperbook.command()
@_bundle
@click.option("--out", type=_path, metavar="DIR", default=".", help="Write it here. Default: the current folder.")
def original(bundle: str, out: Path) -> Exit:
    """Write the file that a bundle was made from, unchanged."""
    from paperbook.cli.original import original

    return original(bundle, out)


@paperbook.command()
@click.option("--metrics-port", type=click.IntRange(1, 65535), metavar="N", help="Serve the counters on this port.")
@click.option("--metrics-host", default="127.0.0.1", show_default=True, metavar="HOST", help="Serve them here.")
def worker(metrics_port: int | None, metrics_host: str) -> Exit:
    """Work jobs until stopped."""
    from paperbook.cli.worker import worker

    return worker(metrics_host, metrics_port)


@paperbook.command()
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, metavar="N")
@click.option("--host", default="127.0.0.1", show_default=True, metavar="HOST", help="The address to listen on.")
def serve(port: int, host: str) -> Exit:
    """Serve the web page and the API, and work jobs, until stopped."""
    from paperbook.cli.serve import serve

    return serve(host, port)


for command in (user, *operator.COMMANDS):
    paperbook.add_command(command)


@paperbook.command()
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object per plugin.")
def plugins(as_json: bool) -> Exit:
    """Check the config, and list the installed plugins."""
    from paperbook.cli.plugins import plugins

    return plugins(as_json)


@paperbook.command()
@_bundle
@click.option("--starts", required=True, metavar="1,12,17", help="The PDF page on which each member starts.")
@click.option("--label", "labels", multiple=True, metavar="PAGE=LABEL", help="Label the member that starts there.")
@click.option("--generation", type=int, metavar="N", help="Refuse unless this is still the live generation.")
@_out
@_json
def recut(
    bundle: str, starts: str, labels: tuple[str, ...], generation: int | None, out: Path | None, as_json: bool
) -> Exit:
    """Split, merge, move a boundary or relabel, as the next generation."""
    from paperbook.cli.correct import recut

    return recut(bundle, starts, labels, generation, out, as_json)


@paperbook.command()
@_bundle
@_json
def revert(bundle: str, as_json: bool) -> Exit:
    """Retire a bundle's members and index. A recut or a new ingest brings it back."""
    from paperbook.cli.correct import revert

    return revert(bundle, as_json)


@paperbook.command()
@_bundle
@click.argument("members", nargs=-1, type=int, metavar="[MEMBER]...")
@_out
@_json
def retry(bundle: str, members: tuple[int, ...], out: Path | None, as_json: bool) -> Exit:
    """Read again the members that have a failed step, or those given by number."""
    from paperbook.cli.correct import retry

    return retry(bundle, members, out, as_json)


@paperbook.command()
@_bundle
@click.argument("member", type=int)
@click.argument("name", required=False)
@click.option("--date", metavar="DATE", help="Such as '31 March 2025', 2025-03-31, 2025-03 or 2025; or none.")
@_out
@_json
def rename(bundle: str, member: int, name: str | None, date: str | None, out: Path | None, as_json: bool) -> Exit:
    """Set a member's name, its date or both. No clerk overwrites them."""
    from paperbook.cli.correct import rename

    return rename(bundle, member, name, date, out, as_json)


@paperbook.command()
@_bundle
@click.argument("members", nargs=-1, type=int, metavar="[MEMBER]...")
@click.option("--all", "every", is_flag=True, help="Every member that has been read and has a title.")
@_out
@_json
def approve(bundle: str, members: tuple[int, ...], every: bool, out: Path | None, as_json: bool) -> Exit:
    """Approve members' titles and dates as they stand."""
    if every == bool(members):
        raise click.UsageError("Give the members' numbers, or --all.")
    from paperbook.cli.correct import approve

    return approve(bundle, members, out, as_json)


@paperbook.command()
@click.option("--retry", type=int, metavar="JOB", help="Run a failed, cancelled or put-off job now.")
@click.option("--cancel", type=int, metavar="JOB", help="Stop a waiting or running job.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object per job.")
def jobs(retry: int | None, cancel: int | None, as_json: bool) -> Exit:
    """List the waiting, running and failed jobs, with their reasons."""
    from paperbook.cli.jobs import jobs

    return jobs(retry, cancel, as_json)


def _start_children(count: int) -> None:
    """Start PDF child processes early, so that they load while this process is still importing."""
    from paperbook.pdf.children import prestart

    prestart(count)


def _fill_closed_streams() -> None:
    """Open the null device in place of any closed standard stream.

    Python leaves a closed stream as None, and its descriptor would be reused by the next file or socket opened.
    """
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open(mode, encoding="utf-8"))  # noqa: SIM115
            os.set_inheritable(getattr(sys, name).fileno(), True)


def main() -> None:
    """Run the command line, and turn expected errors into a message and an exit status."""
    _fill_closed_streams()
    try:
        sys.exit(int(paperbook.main(prog_name="paperbook", standalone_mode=False)))
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except PaperbookError as error:
        click.echo(f"paperbook: {error}", err=True)
        sys.exit(error.exit)
    except click.Abort:
        raise KeyboardInterrupt from None
