"""The options of `coarselearn init`."""

from pathlib import Path
from typing import Annotated

import typer

from coarselearn.common.errors import plain_errors


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder to make.")],
    upgrade: Annotated[
        bool,
        typer.Option("--upgrade", help="Make a 0.1.0 folder use the installed rules."),
    ] = False,
) -> None:
    """Make a pipeline folder that compares methods on your tables.

    \b
    Example:
      coarselearn init study && cd study && snakemake --cores 2
    """
    with plain_errors():
        from coarselearn.cli.work.init import init, replace_rules

        (replace_rules if upgrade else init)(folder)
