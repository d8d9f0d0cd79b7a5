import numpy as np
import pytest

from coarselearn.candidates.simulate import draw_candidates
from coarselearn.candidates.split import CandidateKFold
from coarselearn.common.errors import InputError

LABELS = np.sort(np.random.default_rng(0).choice(10, 600, p=np.arange(1, 11) / 55))
MASK = draw_candidates(None, LABELS, 10, p=0.5, r=1, rng=np.random.default_rng(0))


def held_out(splitter, groups=None):
    folds = list(splitter.split(MASK, MASK, groups))
    for train, test in folds:
        assert sorted([*train, *test]) == list(range(600))
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(600))
    return [test for _, test in folds]


def test_every_set_is_spread_evenly():
    _, kind = np.unique(MASK, axis=0, return_inverse=True)
    counts = [
        np.bincount(kind[test], minlength=kind.max() + 1) for test in held_out(CandidateKFold())
    ]
    assert np.ptp(counts, axis=0).max() == 1


def test_blocks_stay_whole_and_classes_even():
    groups = np.arange(600) // 3
    tests = held_out(CandidateKFold(), [f"take {group}" for group in groups])
    assert sum(len(set(groups[test])) for test in tests) == 200
    assert np.ptp([len(test) for test in tests]) <= 6
    assert all(len(set(LABELS[test])) >= 9 for test in tests)


def test_as_many_folds_as_blocks_leaves_none_empty():
    assert all(len(test) for test in held_out(CandidateKFold(10), LABELS))


def test_the_seed_decides_the_folds():
    first, again, other = (held_out(CandidateKFold(random_state=seed))[0] for seed in (0, 0, 1))
    assert first.tolist() == again.tolist() != other.tolist()


@pytest.mark.parametrize(
    ("n_splits", "groups", "message"),
    [
        (1, None, "between 2 and"),
        (11, LABELS, "number of groups, 10"),
        (2, LABELS[1:], "groups has 599"),
        (2, [None, *LABELS[1:]], "no id in rows 0"),
    ],
)
def test_impossible_splits_are_refused(n_splits, groups, message):
    with pytest.raises(InputError, match=message):
        held_out(CandidateKFold(n_splits), groups)
