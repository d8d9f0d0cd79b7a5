"""The options of `coarselearn predict`."""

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


def predict(
    context: typer.Context,
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A model that fit has saved.")],
    table: Table,
    output: Annotated[Path, option("FILE", "A .csv, .tsv or .parquet file.", "--output", "-o")],
    id: Id = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    delimiter: Delimiter = None,
    decimal: Decimal = None,
    dates: Dates = None,
    missing: Missing = None,
) -> None:
    """Write each row's predicted class and its probabilities.

    The output has the --id column, then `prediction`, then p_<class> for each class.

    \b
    Example:
      coarselearn predict songs.model new.csv --id id -o predictions.csv
    """
    with plain_errors():
        from coarselearn.cli.work.predict import predict
        from coarselearn.tables.source import FileOptions

        predict(model, table, output, id, from_options(FileOptions, context))
