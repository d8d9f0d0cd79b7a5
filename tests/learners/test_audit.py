import numpy as np
import pytest
from scipy.stats import beta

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
