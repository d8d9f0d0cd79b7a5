"""Each class's words. A model knows words by their hashes alone, so they come from a table."""

import re

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer

from coarselearn.common.arrays import Array
from coarselearn.features.kinds import UNSPACED
from coarselearn.features.text import WORD, plain_texts

_WORD = re.compile(WORD)
_PAIR = re.compile(rf"(?=([{UNSPACED}]{{2}}))")  # stands in for a word where there are no spaces
_LEAST_ROWS, _MOST_WORDS = 3, 8


def class_words(column: pd.Series, proba: Array, classes: Array) -> pd.Series:
    """For each class, the words whose presence is most correlated with its probability."""
    counter = CountVectorizer(analyzer=_words, binary=True, min_df=_LEAST_ROWS)
    lists: list[list[str]] = [[] for _ in classes]
    try:
        present = counter.fit_transform(plain_texts(column))
    except ValueError:  # no word is common enough
        return pd.Series(lists, classes, name=column.name)
    words, rows = counter.get_feature_names_out(), np.asarray(present.sum(axis=0)).ravel()
    spread = np.sqrt(rows * (1 - rows / len(column)) + 1)
    for found, chances in zip(lists, proba.T, strict=True):
        scores = present.T @ (chances - chances.mean()) / spread
        best = np.argsort(-scores, kind="stable")[:_MOST_WORDS]
        found += words[best[scores[best] > 2 * chances.std() + 1e-9]].tolist()  # more than chance
    return pd.Series(lists, classes, name=column.name)


def _words(text: str) -> list[str]:
    spaced = [word for word in _WORD.findall(text) if len(word) > 1]
    return spaced + _PAIR.findall(text)
