import re
from base64 import b64decode

import numpy as np
import pandas as pd
import pytest

from coarselearn import infer_crosstab
from coarselearn.report import crosstab_charts
from coarselearn.report.crosstab import write_crosstab_report


def crosstab(subgroups, classes, groups=30):
    counts = np.random.default_rng(0).poisson(20, (groups, len(subgroups), len(classes)))
    counts[:, 0] *= 2
    x, y = counts.sum(axis=2), counts.sum(axis=1)
    return infer_crosstab(pd.DataFrame(x, columns=subgroups), pd.DataFrame(y, columns=classes))


@pytest.mark.parametrize(
    ("others", "groups", "pictures"), [(1, 30, 4), (11, 1, 3)], ids=["two by two", "large"]
)
def test_names_stay_text(tmp_path, others, groups, pictures):
    table = crosstab(["<script>$a$", *range(others)], ["<b>&", "no"], groups)
    write_crosstab_report(tmp_path / "page.html", table, "<i>", ["<u>"])
    page = (tmp_path / "page.html").read_text()
    drawn = [b64decode(each).decode() for each in re.findall(r"base64,([^\"]*)", page)]
    assert len(drawn) == pictures
    assert not re.search("<(script|b|i|u)>", page + "".join(drawn))
    assert "&lt;script&gt;$a$" in page
    assert "&lt;script&gt;$a$" in "".join(drawn)


def test_each_line_of_the_tomography_plot_meets_its_groups_total():
    table = crosstab(["a", "b"], ["yes", "no"])
    lines = np.array(crosstab_charts.tomography(table).figure.axes[0].collections[0].get_segments())
    in_class = np.einsum("ges,gs->eg", lines, table.margins.x.counts)
    np.testing.assert_allclose(in_class, [table.margins.y.counts[:, 0]] * 2)
    assert (np.isclose(lines, 0) | np.isclose(lines, 1)).any(axis=2).all()
