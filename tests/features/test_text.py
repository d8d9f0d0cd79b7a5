from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

from coarselearn import CandidateClassifier, GroupShares, ProportionClassifier, load, save
from coarselearn.features.kinds import is_identifier, kind_of
from coarselearn.features.text import Texts

MESSAGES = ["my card is lost", "lost my card my pin", "is my refund late", "", "a late late card"]


def test_hashed_words_equal_a_vocabulary_of_them():
    peer = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True, token_pattern=r"\w+")
    new = [*MESSAGES, "never seen", "card refunds"]
    ours = normalize(Texts.learn("a", pd.Series(MESSAGES)).words.weighted(new))
    theirs = peer.fit(MESSAGES).transform(new)
    assert_allclose((ours @ ours.T).toarray(), (theirs @ theirs.T).toarray(), atol=1e-6)


def test_a_misspelt_word_is_known_by_its_characters():
    texts = Texts.learn("a", pd.Series(MESSAGES))
    left, right = texts.factors(pd.Series(["CARRD", "card", "late", None]))
    alike = (left @ right @ (left @ right).T).toarray()
    assert alike[0, 0] == pytest.approx(1)
    assert alike[0, 1] > 0.7 > 0.1 > alike[0, 2]
    assert alike[3, 3] == 0


def test_texts_without_spaces_are_alike_when_they_share_words():
    column = pd.Series(["我的卡丢了", "请问怎么退款", "昨天卡丢了怎么办", "退款还没有到"])
    assert kind_of(column) == "text"
    left, right = Texts.learn("a", column).factors(column)
    wide = left @ right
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


@pytest.mark.parametrize("evidence", ["sets", "shares"])
def test_a_saved_model_knows_words_and_holds_none(evidence, tmp_path):
    rng = np.random.default_rng(0)
    labels, groups = rng.integers(2, size=200), np.arange(200) // 4
    texts = [
        f"my {('zebrafish', 'quokka')[label]} number {n} is ill" for n, label in enumerate(labels)
    ]
    if evidence == "sets":
        model, y = (
            CandidateClassifier(),
            [{label, label if n % 2 else 1 - label} for n, label in enumerate(labels)],
        )
    else:
        model, y = (
            ProportionClassifier(),
            GroupShares(groups, pd.Series(labels).groupby(groups).mean()),
        )
    save(model.fit(pd.DataFrame({"note": texts}), y), tmp_path / "a.model")
    new = pd.DataFrame({"note": ["a ZEBRAFISH!", "two quokkas"]})
    assert load(tmp_path / "a.model").predict(new).tolist() == [0, 1]
    with ZipFile(tmp_path / "a.model") as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    assert b"note" in content
    assert not [form for form in ("utf-8", "utf-32-le") if "quok".encode(form) in content]
