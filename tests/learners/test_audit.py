import numpy as np
import pytest
from scipy.stats import beta, binomtest, norm
from sklearn.metrics import roc_auc_score

from coarselearn.common.errors import InputError
from coarselearn.learners.audit import audit


def test_the_interval_is_clopper_pearsons():
    labels = np.arange(40) % 2
    result = audit(np.where(np.arange(40) < 30, labels, 1 - labels), labels)
    assert (result.rows, result.accuracy, result.majority) == (40, 0.75, 0.5)
    assert result.low == pytest.approx(beta.ppf(0.05, 30, 11))
    assert result.high == pytest.approx(beta.ppf(0.95, 31, 10))
    assert "the model does better" in str(result)


def test_answering_the_majority_is_no_achievement():
    result = audit(["a"] * 100, ["a"] * 95 + ["b"] * 5)
    assert result.p_value == 1
    assert "do not show" in str(result)


def test_a_model_that_is_mostly_wrong_is_called_worse():
    labels = np.arange(40) % 2
    assert "does worse" in str(audit(1 - labels, labels))


def test_unknown_labels_are_skipped():
    result = audit([1, 0, 1], [1.0, np.nan, None])
    assert (result.rows, result.accuracy) == (1, 1)


@pytest.mark.parametrize(
    ("labels", "level", "message"),
    [
        ([1], 0.9, "each of the 2 rows"),
        ([None, None], 0.9, "No row has a label"),
        (["1", "0"], 0.9, "all text, or all numbers"),
        ([1, 0], 90, "between 0 and 1"),
    ],
)
def test_mistakes_are_refused(labels, level, message):
    with pytest.raises(InputError, match=message):
        audit([1, 0], labels, level)


def blocked_audit(rng, n_blocks, separation, *, aware=True):
    """Blocks of uneven size, whose rows share most of the noise in their scores."""
    block = np.repeat(np.arange(n_blocks), rng.geometric(1 / 12, n_blocks))
    labels = rng.integers(2, size=len(block))
    noise = 0.8 * rng.normal(size=n_blocks)[block] + 0.6 * rng.normal(size=len(block))
    proba = norm.cdf((separation + noise) * (2 * labels - 1))
    options = {"blocks": block if aware else None, "classes": [0, 1]}
    return audit(proba.round(), labels, proba=np.column_stack([1 - proba, proba]), **options)


@pytest.mark.parametrize(("n_blocks", "separation"), [(6, 0.5), (25, 0), (25, 1)])
def test_intervals_cover_the_truth_when_rows_come_in_blocks(n_blocks, separation):
    rng = np.random.default_rng(0)
    accuracy, auc = norm.cdf(separation), norm.cdf(separation * 2**0.5)
    results = [blocked_audit(rng, n_blocks, separation) for _ in range(250)]
    assert 0.87 < np.mean([each.low <= accuracy <= each.high for each in results]) < 0.99
    assert 0.87 < np.mean([each.auc_low <= auc <= each.auc_high for each in results]) < 0.99
    if not separation:
        assert np.mean([each.p_value <= 0.05 for each in results]) < 0.05
    blind = [blocked_audit(rng, n_blocks, separation, aware=False) for _ in range(60)]
    assert np.mean([each.low <= accuracy <= each.high for each in blind]) < 0.7


def test_the_sign_test_is_the_binomial_one_and_copies_add_nothing_to_it():
    labels = np.array([0] * 12 + [1] * 8)
    predicted = np.array([1] * 2 + [0] * 10 + [1] * 7 + [0])
    expected = binomtest(7, 9, alternative="greater").pvalue
    assert audit(predicted, labels).p_value == pytest.approx(expected)
    copies = audit(predicted.repeat(5), labels.repeat(5), blocks=np.arange(20).repeat(5))
    assert copies.p_value == pytest.approx(expected)
    assert "100 labelled rows in 20 blocks" in str(copies)


def test_one_block_shows_next_to_nothing():
    result = audit([0, 1] * 50, [0, 1] * 50, blocks=["a"] * 100)
    assert result.low < 0.1 and "do not show" in str(result)


def test_the_auc_is_scikit_learns_and_needs_both_of_two_classes():
    rng = np.random.default_rng(0)
    labels = np.array(["no", "yes"])[rng.integers(2, size=80)]
    second = (0.6 * rng.random(80) + 0.3 * (labels == "yes")).round(1)
    options = {"proba": np.column_stack([1 - second, second]), "classes": ["no", "yes"]}
    result = audit(labels, labels, **options)
    assert result.auc == pytest.approx(roc_auc_score(labels, second))
    assert f"The AUC is {result.auc:.2f}" in str(result)
    assert audit(labels, ["no"] * 80, **options).auc is None
