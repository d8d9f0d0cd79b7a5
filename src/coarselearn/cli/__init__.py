"""The `coarselearn` command: a module for each subcommand's options, and its work in `work/`."""

import sys
from io import TextIOWrapper
from typing import Annotated

import typer

import coarselearn
from coarselearn.cli import crosstab, evaluate, fit, init, predict
from coarselearn.cli.options import Command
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
    """Train a classifier from candidate labels, annotators' votes or class shares per group.

    \b
    Examples:
      coarselearn fit songs.csv --candidates species -o songs.model
      coarselearn fit people.csv --group district --shares districts.csv -o people.model
      coarselearn predict songs.model new.csv -o predictions.csv
      coarselearn evaluate songs.model new.csv --labels checked
      coarselearn crosstab ward-ages.csv ward-votes.csv --group ward -o table.csv
      coarselearn init study
    """
    collect_garbage_seldom()
    if isinstance(sys.stdout, TextIOWrapper):  # a class's name may have letters that it lacks
        sys.stdout.reconfigure(errors="backslashreplace")


for command in (fit.fit, predict.predict, evaluate.evaluate, crosstab.crosstab, init.init):
    app.command(cls=Command)(command)
