"""How a column of text becomes features: weighted n-grams of words and of characters.

An n-gram is known by its hash alone, so a saved model holds no text.
"""

import unicodedata
from dataclasses import dataclass
from itertools import chain
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from coarselearn.common.arrays import Array
from coarselearn.features.kinds import UNSPACED

_PUNCTUATION = r"!-/:-@\[-`{-~\xa1-\xbf\u2000-\u206f\u3000-\u303f"
# In a script with no spaces, each character counts as a word.
WORD = rf"[{UNSPACED}]|[^\s{_PUNCTUATION}{UNSPACED}]+"
_BUCKETS = 2**22
_MOST_GRAMS = 100_000  # of each unit


@dataclass
class Grams:
    """The n-grams that several training rows had, as TF-IDF rows of length 1."""

    unit: str  # "word", or "char_wb" for characters within words
    lengths: list[int]  # the shortest and the longest
    buckets: int
    hashes: Array
    weights: Array

    @classmethod
    def learn(cls, unit: str, lengths: list[int], texts: list[str]) -> Self:
        counts = _count(unit, lengths, _BUCKETS, texts)
        rows = np.bincount(counts.indices)
        repeated = np.flatnonzero(rows > 1)
        hashes = repeated[np.argsort(-rows[repeated], kind="stable")[:_MOST_GRAMS]]
        weights = 1 + np.log((1 + len(texts)) / (1 + rows[hashes]))
        return cls(unit, lengths, _BUCKETS, hashes.astype(np.int32), weights.astype(np.float32))

    def wide(self, texts: list[str]) -> sparse.csr_array:
        matrix = _count(self.unit, self.lengths, self.buckets, texts)[:, self.hashes]
        matrix.data = (1 + np.log(matrix.data)) * self.weights[matrix.indices]
        matrix.data /= np.repeat(np.sqrt(matrix.power(2).sum(axis=1)), np.diff(matrix.indptr))
        return matrix


@dataclass
class Texts:
    """A column of text."""

    name: str
    grams: list[Grams]  # of words, and then of characters

    @classmethod
    def learn(cls, name: str, column: pd.Series) -> Self:
        texts = plain_texts(column)
        return cls(
            name, [Grams.learn("word", [1, 2], texts), Grams.learn("char_wb", [2, 5], texts)]
        )

    def wide(self, column: pd.Series) -> sparse.csr_array:
        texts = plain_texts(column)
        return sparse.hstack([grams.wide(texts) for grams in self.grams], format="csr")

    def gauge(self, column: pd.Series) -> Array:
        """Whether most of each cell's words are unknown."""
        words = self.grams[0]
        counts = _count("word", [1, 1], words.buckets, plain_texts(column))
        known, total = counts[:, words.hashes].sum(axis=1), counts.sum(axis=1)
        return np.where(total > 0, 2 * known < total, np.nan)


def plain_texts(column: pd.Series) -> list[str]:
    """The cells in lower case and in one Unicode form; "" where they are empty."""
    cells = column.astype("str").fillna("").tolist()
    return [unicodedata.normalize("NFKC", cell).lower() for cell in cells]


def _count(unit: str, lengths: list[int], buckets: int, texts: list[str]) -> sparse.csr_array:
    """How often each text has each hash, (texts, buckets)."""
    from sklearn.feature_extraction.text import HashingVectorizer  # slow, and only text needs it

    def hashed(strings: Any, **options: Any) -> sparse.csr_array:
        vectoriser = HashingVectorizer(
            analyzer=unit,
            ngram_range=tuple(lengths),
            n_features=buckets,
            lowercase=False,
            alternate_sign=False,
            norm=None,
            dtype=np.float32,
            **options,
        )
        return sparse.csr_array(vectoriser.transform([*strings, ""]))[:-1]  # it refuses no rows

    if unit == "word":
        return hashed(texts, token_pattern=WORD)
    # A word has the same characters wherever it stands, so each is cut up only once.
    words = [text.split() for text in texts]
    codes, distinct = pd.factorize(np.fromiter(chain.from_iterable(words), object))
    starts = np.cumsum([0, *map(len, words)], dtype=np.int32)
    uses = np.ones(len(codes), np.float32), codes.astype(np.int32), starts
    return sparse.csr_array(uses, (len(texts), len(distinct))) @ hashed(distinct)
