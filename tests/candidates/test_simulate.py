import numpy as np
import pytest

from coarselearn.candidates.simulate import draw_candidates
from coarselearn.common.errors import InputError

LABELS = np.arange(10_001) % 5
X = (LABELS + np.random.default_rng(0).normal(0, 0.4, len(LABELS)))[:, None]
TRUE = np.eye(5, dtype=bool)[LABELS]


def draw(**settings):
    return draw_candidates(X, LABELS, 5, rng=np.random.default_rng(1), **settings)


@pytest.mark.parametrize("kind", ["uniform", "class", "row"])
@pytest.mark.parametrize(("p", "r", "miss"), [(0, 1, 0), (0.15, 1, 0), (0.75, 3, 0.3), (1, 4, 0)])
def test_counts_are_exact(kind, p, r, miss):
    mask = draw(kind=kind, p=p, r=r, miss=miss)
    false = (mask & ~TRUE).sum(axis=1)
    assert set(false) <= {0, r}
    assert (false == r).sum() == round(p * len(LABELS))
    assert (~mask[TRUE]).sum() == round(miss * round(p * len(LABELS)))
    assert mask.any(axis=1).all()


@pytest.mark.parametrize(
    ("kind", "chances"), [("uniform", [0.25] * 4), ("class", np.array([1, 2, 4, 8]) / 15)]
)
def test_false_labels_have_their_stated_chances(kind, chances):
    false = draw(kind=kind, p=1, r=1) & ~TRUE
    for label in range(5):
        np.testing.assert_allclose(np.sort(false[label::5].mean(axis=0))[1:], chances, atol=0.035)


def test_rows_of_one_class_get_the_neighbour_that_they_lean_to():
    mask, x = draw(kind="row", p=1, r=1)[2::5], X[2::5, 0]
    assert mask[x > 2.1, 3].mean() == pytest.approx(8 / 15, abs=0.05)
    assert mask[x < 1.9, 3].mean() < 0.31


@pytest.mark.parametrize("wrong", [{"r": 5}, {"r": 0}, {"p": 1.5}, {"miss": -1}, {"kind": "odd"}])
def test_settings_out_of_range_are_refused(wrong):
    with pytest.raises(InputError, match=f"{next(iter(wrong))} .*must be"):
        draw(**{"p": 0.5, "r": 1, **wrong})
