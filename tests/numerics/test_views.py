import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm, rankdata, zscore

from coarselearn.numerics.kernels import gaussian_kernel
from coarselearn.numerics.landmarks import whitener
from coarselearn.numerics.scaling import clipped_scaling, rank_scaling
from coarselearn.numerics.views import View, decorrelating_axes

X = np.random.default_rng(0).normal(size=(400, 6))


def test_clipped_scaling_is_plain_standardising_without_outliers():
    assert_allclose(clipped_scaling(X)(X), zscore(X), atol=1e-12)


def test_rank_scaling_follows_normal_scores_however_heavy_the_tails():
    heavy = np.exp(3 * X)
    assert_allclose(
        rank_scaling(heavy)(heavy), zscore(norm.ppf(rankdata(X, axis=0) / 401)), atol=0.1
    )


@pytest.mark.parametrize("fit", [clipped_scaling, rank_scaling])
def test_sentinels_constants_and_rare_flags(fit):
    table = np.column_stack([X[:, 0], np.full(400, 7.0), np.arange(400) == 0])
    table[:2, 0] = -9999
    scaled = fit(table)(table)
    assert scaled[2:, 0].std() > 0.8
    assert not scaled[:, 1].any()
    assert scaled[0, 2] > scaled[1, 2]


def test_whitener_copes_with_repeated_landmarks():
    kernel = gaussian_kernel(X[[0, 0, 1, 2]], X[[0, 0, 1, 2]], 0.1)
    features = kernel @ whitener(kernel)
    assert_allclose(features @ features.T, kernel, atol=1e-6)


@pytest.mark.parametrize("metric", ["cityblock", "squared", "euclidean"])
def test_a_stretched_view_has_the_asked_mean_distance(metric):
    view = View(clipped_scaling(X), np.arange(1.0, 7), metric).stretched(X, 2)
    points = view.embed(X)
    assert view.distances(points, points).mean() == pytest.approx(2, rel=0.05)


def test_decorrelating_axes_leave_no_correlation():
    mixed = zscore(X + X[:, :1])
    points = mixed @ decorrelating_axes(mixed, np.array([4, 0, 2]))
    assert_allclose(np.corrcoef(points.T), np.eye(3), atol=1e-9)
