"""The `coarselearn` command: a module for each subcommand's options, and its work in `work/`."""

from typing import Annotated

import typer

import coarselearn
from coarselearn.cli import fit, init, predict
from coarselearn.common.process import collect_garbage_seldom

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"coarselearn {coarselearn.__version__}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Train a classifier from candidate labels or from class shares per group.

    \b
    Examples:
      coarselearn fit songs.csv --candidates species -o songs.model
      coarselearn fit people.csv --group district --shares districts.csv -o people.model
      coarselearn predict songs.model new.csv -o predictions.csv
      coarselearn init study
    """
    collect_garbage_seldom()


for command in (fit.fit, predict.predict, init.init):
    app.command()(command)
