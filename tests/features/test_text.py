import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.feature_extraction.text import TfidfVectorizer

from coarselearn.features.kinds import is_identifier, kind_of
from coarselearn.features.text import Grams, Texts

MESSAGES = ["my card is lost", "lost my card my pin", "is my refund late", "", "a late late card"]


@pytest.mark.parametrize(("unit", "lengths"), [("word", (1, 2)), ("char_wb", (2, 5))])
def test_hashed_grams_equal_a_vocabulary_of_them(unit, lengths):
    pattern = r"\w+" if unit == "word" else None
    peer = TfidfVectorizer(
        analyzer=unit, ngram_range=lengths, min_df=2, sublinear_tf=True, token_pattern=pattern
    ).fit(MESSAGES)
    new = [*MESSAGES, "never seen", "card refunds"]
    ours, theirs = Grams.learn(unit, list(lengths), MESSAGES).wide(new), peer.transform(new)
    assert_allclose((ours @ ours.T).toarray(), (theirs @ theirs.T).toarray(), atol=1e-6)


def test_texts_without_spaces_are_alike_when_they_share_words():
    column = pd.Series(["我的卡丢了", "请问怎么退款", "昨天卡丢了怎么办", "退款还没有到"])
    assert kind_of(column) == "text"
    wide = Texts.learn("a", column).wide(column)
    alike = (wide @ wide.T).toarray()
    assert alike[0, 2] > 0.5 > alike[0, 3]


@pytest.mark.parametrize(
    ("cells", "kind", "identifies"),
    [
        ([f"order {n} has not come" for n in range(30)] * 3, "text", False),
        (["Black or African American", "White", "Two or more races"] * 20, "category", False),
        ([f"N{n // 2}AA" for n in range(500)], "category", False),
        ([f"3f9a-{n:04}" for n in range(500)], "category", True),
        ([f"INV {n}" for n in range(500)], "category", True),
    ],
)
def test_prose_is_told_from_categories_and_ids(cells, kind, identifies):
    assert (kind_of(pd.Series(cells)), is_identifier(pd.Series(cells))) == (kind, identifies)
    assert kind_of(pd.Series(cells, dtype="category")) == "category"
