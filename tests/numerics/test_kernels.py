import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import pairwise

from coarselearn.numerics.kernels import gaussian_kernel, squared_distances
from coarselearn.predictors.kernels import KernelValues


def laplacian_kernel(A, B, gamma):
    return KernelValues("cityblock", B, gamma)(A)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [(gaussian_kernel, pairwise.rbf_kernel), (laplacian_kernel, pairwise.laplacian_kernel)],
)
def test_kernels_match_scikit_learn_and_keep_the_type(ours, theirs, dtype):
    rng = np.random.default_rng(0)
    A, B = rng.normal(size=(7, 4)).astype(dtype), rng.normal(size=(5, 4)).astype(dtype)
    kernel = ours(A, B, np.float64(0.3))
    assert kernel.dtype == dtype
    np.testing.assert_allclose(kernel, theirs(A, B, 0.3), rtol=1e-5)


def test_distances_stay_exact_far_from_the_origin():
    A = 1e8 + np.random.default_rng(0).normal(size=(6, 3))
    np.testing.assert_allclose(squared_distances(A, A), cdist(A, A, "sqeuclidean"), atol=1e-9)
