import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.io import savemat

from coarselearn.common.errors import InputError
from coarselearn.tables.read import read_dataset
from coarselearn.tables.source import TableSource

DATA = np.arange(8.0).reshape(4, 2)
SETS = np.array([[1, 1, 0], [0, 1, 0], [1, 0, 1], [0, 0, 1]])
TRUTH = np.eye(3)[[0, 1, 2, 2]]


@pytest.fixture
def mat(tmp_path):
    def read(**variables):
        savemat(tmp_path / "a.mat", {"data": DATA, **variables})
        return read_dataset(TableSource(path=tmp_path / "a.mat"))

    return read


@pytest.mark.parametrize("saved", [np.transpose, np.array, lambda a: sparse.csc_array(a.T * 1.0)])
def test_indicators_in_any_orientation(mat, saved):
    data = mat(partial_target=saved(SETS), target=saved(TRUTH))
    assert_array_equal(data.features, DATA)
    assert_array_equal(data.candidates, SETS)
    assert data.labels.tolist() == [0, 1, 2, 2]


def test_true_labels_are_optional(mat):
    assert mat(partial_target=SETS.T).labels is None
    assert mat(partial_target=SETS.T, target=TRUTH.T * [1, 0, 1, 1]).labels.count() == 3


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({}, "no variable 'partial_target'. It has 'data'"),
        ({"partial_target": SETS[:3]}, "each of the 4 rows"),
        ({"partial_target": "text"}, "matrix of numbers"),
        ({"partial_target": SETS.T, "target": SETS.T}, "one of the classes"),
    ],
)
def test_a_wrong_layout_gets_a_message(mat, variables, message):
    with pytest.raises(InputError, match=message):
        mat(**variables)


@pytest.mark.parametrize("kept", [0, 20, 150])
def test_a_truncated_file_gets_a_message(mat, tmp_path, kept):
    mat(partial_target=SETS.T)
    path = tmp_path / "a.mat"
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(InputError, match="damaged"):
        read_dataset(TableSource(path=path))


def test_the_names_of_a_file_with_a_training_part(tmp_path):
    sets = np.array([[1, 0], [1, 1], [0, 1]])
    variables = {"train_data": np.eye(3), "train_p_target": sets, "test_data": np.eye(2)}
    savemat(path := tmp_path / "split.mat", variables)
    assert read_dataset(TableSource(path=path)).candidates.to_numpy().tolist() == sets.tolist()
