"""The options of `coarselearn fit`."""

from pathlib import Path
from typing import Annotated

import typer

from coarselearn.cli.options import (
    Dates,
    Decimal,
    Delimiter,
    Encoding,
    Id,
    Missing,
    Sheet,
    Table,
    from_options,
    option,
)
from coarselearn.common.errors import plain_errors


def fit(
    context: typer.Context,
    path: Table,
    output: Annotated[Path, option("MODEL", "Where to save the model.", "--output", "-o")],
    candidates: Annotated[
        str | None, option("COLUMN", "Each row's possible classes, such as wren|robin.")
    ] = None,
    group: Annotated[
        list[str] | None, option("COLUMN", "Each row's group. Repeatable, each with its --shares.")
    ] = None,
    shares: Annotated[
        list[Path] | None, option("FILE", "The groups' class shares, percents or counts.")
    ] = None,
    id: Id = None,
    block: Annotated[
        str | None, option("COLUMN", "Rows that belong together, such as one recording.")
    ] = None,
    labels: Annotated[
        str | None, option("COLUMN", "A few true labels, to audit against; never learnt from.")
    ] = None,
    ignore: Annotated[list[str] | None, option("COLUMN", "Not a feature. Repeatable.")] = None,
    keep: Annotated[
        list[str] | None, option("COLUMN", "A feature, though it was left out. Repeatable.")
    ] = None,
    categories: Annotated[
        list[str] | None, option("COLUMN", "Categories, though it holds numbers. Repeatable.")
    ] = None,
    method: Annotated[
        str | None, option("NAME", "Another method than the default, such as pllog or qgp.")
    ] = None,
    balanced: Annotated[
        bool, typer.Option("--balanced", help="Make rare classes count as much as common ones.")
    ] = False,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Seeds all chance.")] = 0,
    resolved: Annotated[
        Path | None, option("FILE", "Write the rows back, with their labels and probabilities.")
    ] = None,
    report: Annotated[Path | None, option("FILE", "Write an HTML page on the model.")] = None,
    separator: Annotated[
        str | None, option("SIGN", "The only sign between candidates, if names hold commas.")
    ] = None,
    unit: Annotated[
        list[str] | None, option("UNIT", "What --shares holds: share, percent or count.")
    ] = None,
    share_columns: Annotated[
        list[str] | None, option("COLUMN", "A column of --shares to use. Repeatable.")
    ] = None,
    noise: Annotated[
        float, option("SIZE", "Standard deviation, in counts, of noise added to --shares.")
    ] = 0.0,
    rounding: Annotated[
        float, option("STEP", "The step to which --shares was rounded, in its own unit.")
    ] = 0.0,
    shares_sheet: Annotated[list[str] | None, option("NAME", "The sheet of --shares.")] = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    delimiter: Delimiter = None,
    decimal: Decimal = None,
    dates: Dates = None,
    missing: Missing = None,
) -> None:
    """Fit a model to a table, say how good it is, and save it.

    \b
    Examples:
      coarselearn fit songs.csv --candidates species --block recording -o songs.model
      coarselearn fit songs.csv --candidates species --labels checked -o songs.model \\
          --resolved resolved.csv --report songs.html
      coarselearn fit people.csv --group district --shares districts.csv -o people.model
    """
    with plain_errors():
        from coarselearn.tables.source import TableSource

        source = from_options(TableSource, context)

        from coarselearn.cli.work.fit import fit

        fit(source, output, method, balanced=balanced, seed=seed, resolved=resolved, report=report)
