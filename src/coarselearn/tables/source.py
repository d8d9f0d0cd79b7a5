"""How to read a user's table: an entry of `datasets:` in config.yaml, or the command's options.

The Snakefile imports this, so nothing heavy is imported here.
"""

from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

Unit = Literal["share", "percent", "count"]
DecimalMark = Literal[".", ","]
DateOrder = Literal["day-first", "month-first"]


def _as_tuple(value: Any) -> Any:
    if value is None:
        return ()
    return tuple(value) if isinstance(value, list | tuple) else (value,)


_Item = TypeVar("_Item")
Several = Annotated[tuple[_Item, ...], BeforeValidator(_as_tuple)]
_Size = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class FileOptions(BaseModel):
    """What a file may leave ambiguous. None of it is needed until a message asks for it."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    sheet: str | None = None
    encoding: str | None = None
    delimiter: Literal[",", ";", "|", "tab"] | None = None
    decimal: DecimalMark | None = None
    dates: DateOrder | None = None
    missing: Several[str] = ()  # texts that stand for an empty cell

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            "a".encode(name or "utf-8")
        except LookupError:
            raise ValueError(f"{name!r} is not an encoding, such as utf-8 or cp1252") from None
        return name


class TableSource(FileOptions):
    """A table of rows, and which of its columns say what. docs/own-data.md describes each key.

    >>> source = TableSource(path="people.csv", group="district", shares="districts.csv")
    >>> source.supervision, [file.name for file in source.files]
    ('shares', ['people.csv', 'districts.csv'])
    """

    path: Path
    candidates: str | None = None
    separator: Annotated[str, Field(min_length=1)] | None = None
    votes: Several[str] = ()
    votes_table: Path | None = None
    taxonomy: Path | None = None
    group: Several[str] = ()
    shares: Several[Path] = ()
    shares_sheet: Several[str] = ()
    share_columns: Several[str] = ()
    total: str | None = None
    where: Several[str] = ()
    unit: Several[Unit] = ()
    noise: _Size = 0.0
    rounding: _Size = 0.0
    weight: str | None = None
    by: str | None = None
    labels: str | None = None
    id: str | None = None
    block: str | None = None
    ignore: Several[str] = ()
    keep: Several[str] = ()
    categories: Several[str] = ()
    text: Several[str] = ()
    encoder: str | None = None

    @property
    def files(self) -> tuple[Path, ...]:
        """Every file that is read."""
        return (self.path, *self.shares, *filter(None, [self.votes_table, self.taxonomy]))

    @property
    def is_mat(self) -> bool:
        """Whether the file has the field's MATLAB layout, which needs no column names."""
        return self.path.suffix.lower() == ".mat"

    @property
    def supervision(self) -> Literal["candidates", "shares", "labels"]:
        """What a learner must take: votes go with candidates, and anything goes with shares."""
        if self.group:
            return "shares"
        is_weak = self.candidates or self.votes or self.votes_table or self.is_mat
        return "candidates" if is_weak else "labels"

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(self.group) != len(self.shares):
            raise ValueError("each `group` column needs one `shares` table, in the same order")
        for key in ("unit", "shares_sheet"):
            if len(getattr(self, key)) not in (0, min(1, len(self.shares)), len(self.shares)):
                raise ValueError(f"give `{key}` once, or once for each `shares` table")
        if not self.shares and (self.share_columns or self.noise or self.rounding):
            raise ValueError("`share_columns`, `noise` and `rounding` describe a `shares` table")
        if self.candidates and self.group:
            raise ValueError("give `candidates`, or `group` and `shares`, but not both")
        if self.is_mat:
            if unused := sorted(self.model_dump(exclude_defaults=True).keys() - {"path"}):
                raise ValueError(f"a .mat file has a fixed layout: leave out `{unused[0]}`")
        elif self.supervision == "labels" and not self.labels:
            raise ValueError("name the `candidates` column, or a `group` column and its `shares`")
        return self
