"""`python -m paperbook.testing`: runs the scripted model as a separate process."""

import random
from contextlib import suppress

import click

from paperbook.testing import Fault, ScriptedModel, Status


@click.command()
@click.option("--port", default=0, help="Default: any free one.")
@click.option("--delay", default=0.0, help="Seconds before each answer.")
@click.option(
    "--fault",
    "faults",
    multiple=True,
    type=click.Choice([*(f.value for f in Fault), "429", "500"], case_sensitive=False),
)
@click.option("--rate", default=1.0, help="The share of requests that get one of the faults.")
@click.option("--seed", default=0)
def main(port: int, delay: float, faults: tuple[str, ...], rate: float, seed: int) -> None:
    """Serve a scripted model on 127.0.0.1, and print its base URL."""
    rng = random.Random(seed)
    replies = [Status(int(fault)) if fault.isdigit() else Fault(fault) for fault in faults]
    model = ScriptedModel(
        lambda _: rng.choice(replies) if replies and rng.random() < rate else None, delay=delay, port=port
    )
    with model, suppress(KeyboardInterrupt):
        print(model.url, flush=True)
        model.stopping.wait()


main()
