"""The target of learning from annotators: who gave which answer for which row."""

from copy import copy
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from coarselearn.candidates.target import (
    Mask,
    as_table_or_column,
    number_labels,
    read_candidates,
    sorted_classes,
)
from coarselearn.common.arrays import Array
from coarselearn.common.errors import InputError, some_of


class Votes:
    """Annotators' answers, any of which may be wrong: a `y` for `CandidateClassifier`.

    An annotator has one vote on a row. If they answered it several times, their answers share it.

    Parameters
    ----------
    answers : DataFrame or array (rows, annotators)
        Each cell is a class, or a list of one annotator's repeated answers. An empty cell is no
        vote. For a table with a line for each answer, see `from_long`.
    labels : optional
        Exact labels or candidate sets that are known besides, with None where there is none.
        They are trusted, and so also show how good the annotators are.

    Attributes
    ----------
    annotators : Index
    classes : array, sorted
    row, annotator, answer : arrays (votes,)
        For each distinct answer, its position among the rows, `annotators` and `classes`.
    share : array (votes,)
        Its part of that annotator's vote on that row: 1 unless they gave different answers.

    Examples
    --------
    >>> y = Votes(pd.DataFrame({"ann": ["cat", "dog", None], "bo": ["cat", "cat", None]}))
    >>> y
    Votes(3 rows, 4 votes by 2 annotators, classes cat, dog)
    >>> y.tally().tolist()
    [[2.0, 0.0], [1.0, 1.0], [0.0, 0.0]]
    """

    annotators: pd.Index
    classes: Array
    row: Array
    annotator: Array
    answer: Array
    share: Array
    labels: pd.DataFrame | pd.Series | None

    def __init__(self, answers: Any, labels: Any = None) -> None:
        if sparse.issparse(answers) or not np.iterable(answers) or isinstance(answers, str):
            raise InputError(
                "answers must be a table of rows × annotators, such as a DataFrame, "
                f"not this {type(answers).__name__}."
            )
        table = pd.DataFrame(answers)
        if not table.size:
            raise InputError("answers is empty. Give a row for each row of X.")
        columns = [cells.dropna() for _, cells in table.reset_index(drop=True).items()]
        self._read(
            np.concatenate([cells.index for cells in columns]),
            table.columns.repeat([len(cells) for cells in columns]),
            np.concatenate([cells.to_numpy(object) for cells in columns]),
            len(table),
            labels,
        )

    @classmethod
    def from_long(
        cls, items: Any, annotators: Any, answers: Any, *, ids: Any, labels: Any = None
    ) -> Self:
        """Take three columns with a line for each answer: the row's id, who gave it, and the class.

        `ids` holds the id of each row of X, in order. A row that no line names has no vote.

        >>> Votes.from_long(["b", "b", "c"], ["ann", "bo", "ann"], [1, 1, 0], ids=["a", "b", "c"])
        Votes(3 rows, 3 votes by 2 annotators, classes 0, 1)
        """
        items, annotators, ids = pd.Index(items), pd.Index(annotators), pd.Index(ids)
        if not len(items) == len(annotators) == len(answers):
            raise InputError(
                "items, annotators and answers must be equally long, not "
                f"{len(items):,}, {len(annotators):,} and {len(answers):,}."
            )
        if ids.has_duplicates:
            raise InputError(
                f"Several rows have the same id ({some_of(ids[ids.duplicated()].unique())}), "
                "so it is not clear which one a vote is for. Give each row an id of its own."
            )
        row = ids.get_indexer(items)
        if (row < 0).any():
            raise InputError(
                f"There are votes for {some_of(map(repr, items[row < 0].unique().tolist()))}, but "
                "no row has such an id. Mend the ids, or leave those votes out."
            )
        votes = cls.__new__(cls)
        votes._read(row, annotators, pd.Series(answers).to_numpy(object), len(ids), labels)
        return votes

    def tally(self) -> Array:
        """The votes for each class: (rows, classes)."""
        return sparse.coo_array((self.share, (self.row, self.answer)), shape=self.shape).toarray()

    def pairs(self) -> Array:
        """A number for each vote, shared by those with the same annotator and answer: (votes,)."""
        return pd.factorize(self.annotator * len(self.classes) + self.answer)[0]

    def with_labels(self, labels: Any) -> Self:
        """The same votes with other `labels`."""
        votes = copy(self)
        votes._set_labels(labels)
        return votes

    def with_classes(self, classes: Array) -> Self:
        """Number the answers by other `classes`, and leave out those that are not among them."""
        answer = pd.Index(classes).get_indexer(self.classes)[self.answer]
        votes = self._keep(answer >= 0)
        votes.classes, votes.answer = classes, answer[answer >= 0]
        return votes

    def trusted_sets(self, classes: Array | None = None) -> tuple[Mask, Array]:
        """The sets of `labels`, as `read_candidates` gives them; all classes where there is none.

        By default the classes are those that a vote or a label names.
        """
        if classes is None:
            named = self.classes[np.unique(self.answer)].tolist()
            if self.labels is not None:
                named += read_candidates(self.labels)[1].tolist()
            classes = sorted_classes(pd.Index(named).unique())
        if self.labels is None:
            return np.ones((len(self), len(classes)), bool), classes
        return read_candidates(self.labels, classes)

    def as_sets(self, classes: Array | None = None) -> tuple[Mask, Array]:
        """Each row's top-voted classes within its trusted set: how learners of sets read votes."""
        mask, classes = self.trusted_sets(classes)
        # Answers that are none of these classes compete too: a row that they win has no candidate.
        others = pd.Index(self.classes).difference(classes)
        tally = self.with_classes(np.array([*classes, *others], object)).tally()
        allowed = np.column_stack(
            [mask, np.repeat(mask.all(axis=1, keepdims=True), len(others), axis=1)]
        )
        return top_voted(tally, allowed)[:, : len(classes)], classes

    def __len__(self) -> int:
        return self._n_rows

    def __getitem__(self, rows: Any) -> Self:
        rows = np.atleast_1d(np.arange(len(self))[rows])
        count = len(self.row)
        entries = np.ones(count, bool), (self.row, np.arange(count))
        chosen = sparse.csr_array(entries, shape=(len(self), count))[rows].tocoo()
        part = self._keep(chosen.col)
        part.row, part._n_rows = chosen.row.astype(np.intp), len(rows)
        part.labels = None if self.labels is None else self.labels.iloc[rows]
        return part

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and classes. scikit-learn slices by rows whatever has a shape."""
        return len(self), len(self.classes)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self.tally(), dtype=dtype)

    def __repr__(self) -> str:
        return (
            f"Votes({len(self):,} rows, {self.share.sum():,.0f} votes by "
            f"{len(np.unique(self.annotator)):,} annotators, classes {some_of(self.classes)})"
        )

    def _keep(self, votes: Array) -> Self:
        part = copy(self)
        for name in ("row", "annotator", "answer", "share"):
            setattr(part, name, getattr(self, name)[votes])
        return part

    def _read(self, row: Array, names: pd.Index, cells: Array, n_rows: int, labels: Any) -> None:
        answers = pd.Series(cells, dtype=object).explode().dropna()
        answers = answers[[not isinstance(text, str) or bool(text.strip()) for text in answers]]
        row, names = row[answers.index], names[answers.index]
        if names.isna().any():
            raise InputError(
                f"The answers at {some_of(answers.index[names.isna()])} (counted from 0) have no "
                "annotator. Name one; an unknown annotator can be called 'unknown'."
            )
        annotator, self.annotators = pd.factorize(names)
        codes, found = number_labels(answers)
        # pandas holds whole numbers as floats as soon as one cell of their column is empty.
        found = found.astype(int) if found.dtype.kind == "f" else found
        self.classes = sorted_classes(found)
        answer = pd.Index(self.classes).get_indexer(found)[codes]

        lines = pd.DataFrame({"row": row, "annotator": annotator, "answer": answer})
        shares = lines.groupby(["row", "annotator"]).value_counts(normalize=True, sort=False)
        self.row, self.annotator, self.answer = shares.index.to_frame().to_numpy(np.intp).T
        self.share, self._n_rows = shares.to_numpy(float), n_rows

        self._set_labels(labels)

    def _set_labels(self, labels: Any) -> None:
        self.labels = None if labels is None else as_table_or_column(labels)
        if self.labels is not None and len(self.labels) != len(self):
            raise InputError(
                f"labels should have an entry for each of the {len(self):,} rows, "
                "None where unknown."
            )
        self.trusted_sets()


def top_voted(tally: Array, mask: Mask) -> Mask:
    """Of each row's candidates, those with the most votes: both (rows, classes)."""
    return mask & np.isclose(tally, (tally * mask).max(axis=1, keepdims=True, initial=0))


def sums_by(index: Array, values: Array, size: int = 0) -> Array:
    """Add up the rows of `values` that have the same `index`."""
    shape = max(size, index.max(initial=-1) + 1), len(index)
    return sparse.csc_array((np.ones(len(index)), index, np.arange(len(index) + 1)), shape) @ values
