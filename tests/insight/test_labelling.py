import numpy as np
import pytest

from coarselearn import rows_to_label


@pytest.mark.parametrize(("at_random", "share"), [(False, 0.5 / (0.5 + 0.18)), (True, 0.5)])
def test_a_rows_chance_follows_its_doubt_and_known_rows_have_none(at_random, share):
    belief = np.tile([[0.5, 0.5], [0.9, 0.1], [1, 0]], (20_000, 1))
    rows = rows_to_label(belief, 2000, at_random=at_random)
    assert len(set(rows)) == 2000
    assert np.bincount(rows % 3) / 2000 == pytest.approx([share, 1 - share], abs=0.03)
