import numpy as np
import pytest
from numpy.testing import assert_allclose

from coarselearn.numerics.kernels import gaussian_kernel
from coarselearn.numerics.ridge import ExactRidge, LandmarkRidge, inverse

rng = np.random.default_rng(0)
X, Y, RIDGE = rng.normal(size=(60, 3)), rng.normal(size=(60, 2)), rng.uniform(0.1, 1, 60)
K = gaussian_kernel(X, X, 0.5)
BLOCKS = {"rows": np.arange(60), "uneven": rng.integers(25, size=60), "two": np.arange(60) // 40}


def refitted(kernel, train, test):
    system = kernel[np.ix_(train, train)] + np.diag(RIDGE[train])
    return kernel[np.ix_(test, train)] @ np.linalg.solve(system, Y[train])


def chains(folds):
    """Targets in which each chain's own fold holds rubbish, which must make no difference."""
    return np.where((folds == np.arange(folds.max() + 2)[:, None])[..., None], 1e3, Y)


@pytest.mark.parametrize("blocks", BLOCKS.values(), ids=BLOCKS)
def test_exact_scores_are_those_of_a_refit_without_the_fold_and_the_block(blocks):
    folds = blocks % 3
    ridge = ExactRidge(K.copy(), RIDGE, blocks, folds)
    for chain, scores in enumerate(ridge.scores(chains(folds))):
        for block in np.unique(blocks):
            train, test = (folds != chain) & (blocks != block), blocks == block
            assert_allclose(scores[test], refitted(K, train, test), atol=1e-9)
    assert_allclose(ridge.coefficients(Y), np.linalg.solve(K + np.diag(RIDGE), Y), atol=1e-9)


def test_the_inverse_of_a_kernel_of_several_strips():
    kernel = gaussian_kernel(*[rng.normal(size=(600, 3))] * 2, 0.5)
    assert_allclose(
        inverse(kernel.copy(), np.ones(600)) @ (kernel + np.eye(600)), np.eye(600), atol=1e-9
    )


@pytest.mark.parametrize("blocks", BLOCKS.values(), ids=BLOCKS)
def test_landmark_scores_are_those_of_a_refit_on_the_nystrom_kernel(blocks):
    side, folds = K[:, ::4], blocks % 3
    nystrom = side @ np.linalg.solve(side[::4], side.T)
    ridge = LandmarkRidge(side, side[::4], RIDGE, folds)
    for chain, scores in enumerate(ridge.scores(chains(folds))[:-1]):
        held = folds == chain
        assert_allclose(scores[held], refitted(nystrom, ~held, held), atol=1e-7)
    fitted = nystrom @ np.linalg.solve(nystrom + np.diag(RIDGE), Y)
    assert_allclose(side @ ridge.coefficients(Y), fitted, atol=1e-7)


def test_equal_rows_and_a_vanishing_ridge_survive_single_precision():
    kernel, targets = np.ones((300, 300), np.float32), np.ones((4, 300, 1), np.float32)
    ridge, rows = np.full(300, 1e-12), np.arange(300)
    assert_allclose(ExactRidge(kernel.copy(), ridge, rows, rows % 3).scores(targets), 1, atol=0.02)
    landmarks = LandmarkRidge(kernel[:, :50], kernel[:50, :50], ridge, rows % 3)
    assert_allclose(landmarks.scores(targets), 1, atol=0.02)
