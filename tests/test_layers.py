import re
import subprocess
import sys
from pathlib import Path

import coarselearn

PACKAGE = Path(coarselearn.__file__).parent
LAYERS = [
    {"common"},
    {"methods"},
    {"numerics"},
    {"candidates"},
    {"votes"},
    {"proportions"},
    {"features"},
    {"predictors"},
    {"engine"},
    {"crosstab"},
    {"learners"},
    {"baselines"},
    {"papers"},
    {"estimators"},
    {"tables"},
    {"datasets"},
    {"experiment"},
    {"report"},
    {"cli"},
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names}


def test_imports_point_one_way():
    for path in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        imported = re.findall(r"^ *(?:from|import) coarselearn\.(\w+)", path.read_text(), re.M)
        assert not [name for name in imported if name != own and LEVEL[name] >= LEVEL[own]], path


def test_planning_imports_nothing_heavy():
    code = "import sys, coarselearn.experiment.run; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "pandas", "sklearn"} & set(loaded)
