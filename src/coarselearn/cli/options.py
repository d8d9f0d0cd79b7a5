"""The options that several commands share."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from coarselearn.common.errors import InputError


def option(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, show_default=False)


Table = Annotated[
    Path, typer.Argument(metavar="TABLE", help="A CSV, TSV, Excel, Parquet or .mat file.")
]
Id = Annotated[str | None, option("COLUMN", "A column that names the rows; never a feature.")]
Sheet = Annotated[str | None, option("NAME", "The sheet of a workbook that has several.")]
Encoding = Annotated[str | None, option("NAME", "The text encoding, if it is guessed wrongly.")]
Delimiter = Annotated[str | None, option("SIGN", "What parts the cells: , ; | or tab.")]
Decimal = Annotated[str | None, option("SIGN", "The decimal mark, if 1,234 is unclear: . or ,")]
Dates = Annotated[
    Literal["day-first", "month-first"] | None, typer.Option(help="How to read 01/02/2024.")
]
Missing = Annotated[list[str] | None, option("TEXT", "Stands for an empty cell. Repeatable.")]


def from_options(model: Any, context: typer.Context) -> Any:
    """A pydantic model from the options that bear its fields' names."""
    from pydantic import ValidationError

    try:
        return model(**{k: v for k, v in context.params.items() if k in model.model_fields})
    except ValidationError as error:
        problem = error.errors()[0]
        first, *rest = problem["msg"].removeprefix("Value error, ").split("`")
        # The models put keys between backticks; here they are options.
        parts = [
            f"--{part.replace('_', '-')}" if at % 2 == 0 else part for at, part in enumerate(rest)
        ]
        place = "".join(f"--{name}: ".replace("_", "-") for name in problem["loc"][:1])
        raise InputError(f"{place}{first}{''.join(parts)}.") from None
