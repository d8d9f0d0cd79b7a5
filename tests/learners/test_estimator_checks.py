from sklearn.utils.estimator_checks import parametrize_with_checks

from coarselearn import baselines


def exemptions(estimator):
    return getattr(estimator, "_exempt_checks", {})


@parametrize_with_checks(
    [getattr(baselines, name)() for name in baselines.__all__], expected_failed_checks=exemptions
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)
