"""The commands and their flags. Each imports its work only when it runs, so that `--help` is quick."""

import sys
from pathlib import Path

import click

from paperbook.errors import Exit, PaperbookError

_path = click.Path(path_type=Path, readable=False)
_out = click.option("--out", type=_path, metavar="DIR", help="Write the member PDFs and Index.pdf here.")
_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object per bundle.")


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="paperbook", prog_name="paperbook")
def paperbook() -> None:
    """Cut a court bundle into its documents, read each one, and keep its index true."""


@paperbook.command()
@_out
@_json
def demo(out: Path | None, as_json: bool) -> Exit:
    """Make a fictional 307-page bundle and ingest it."""
    from paperbook.cli.ingest import demo

    return demo(out, as_json)


@paperbook.command()
@click.argument("files", nargs=-1, required=True, type=_path, metavar="FILE...")
@_out
@_json
@click.option("--no-wait", is_flag=True, help="Only queue the work, for a worker to do.")
@click.option("--password", metavar="P", help="The password that opens the files. It is not stored.")
@click.option("--volumes", is_flag=True, help="The files are the volumes of one bundle, in order.")
@click.option("--matter", metavar="NAME", help="The matter that the bundles belong to. Default: the first.")
@click.option("--note", metavar="TEXT", help="Counsel's note, for a language model to bear in mind.")
def ingest(
    files: tuple[Path, ...], out: Path | None, as_json: bool, no_wait: bool, volumes: bool, **submission: str | None
) -> Exit:
    """Cut, read and index each PDF as a bundle."""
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
@click.option("--metrics-port", type=click.IntRange(1, 65535), metavar="N", help="Serve the counters on this port.")
@click.option("--metrics-host", default="127.0.0.1", show_default=True, metavar="HOST", help="Serve them here.")
def worker(metrics_port: int | None, metrics_host: str) -> Exit:
    """Work jobs until stopped."""
    from paperbook.cli.worker import worker

    return worker(metrics_host, metrics_port)


@paperbook.command()
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object per plugin.")
def plugins(as_json: bool) -> Exit:
    """Check the config, and list the installed plugins."""
    from paperbook.cli.plugins import plugins

    return plugins(as_json)


def main() -> None:
    try:
        sys.exit(int(paperbook.main(prog_name="paperbook", standalone_mode=False)))
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except PaperbookError as error:
        click.echo(f"paperbook: {error}", err=True)
        sys.exit(error.exit)
    except (click.Abort, KeyboardInterrupt):
        click.echo("paperbook: interrupted. Nothing is lost: run the command again to carry on.", err=True)
        sys.exit(Exit.INTERRUPTED)
