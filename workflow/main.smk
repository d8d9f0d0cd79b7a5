# download → prepare → candidate sets or votes → folds → train → metrics → report, predictions
#                    └→ folds → groups and their shares ─┘     └→ refit → model
#
# experiment/plan.py has the paths. A folder's name, such as `pllog~b5e81a20`, ends in a digest of the
# parameters, code and library versions behind it, and `study[name]` gives what it stands for.
# `study.work` hands a job's named files to a function, which runs in a warm worker.
import re
import shutil

from coarselearn.datasets.catalog import BUILTIN
from coarselearn.experiment import cost
from coarselearn.experiment.plan import (
    BEST,
    DRAWN,
    EMBEDDED,
    FEATURES,
    FIT,
    FOLDS,
    GIVEN,
    TRUTH,
    scored_files,
)
from coarselearn.experiment.run import Run
from coarselearn.experiment.status import log_of

study = Run(workflow, config)
TARGETS = []  # what the experiments under `run:` leave in results/
DOWNLOADS = {each.file: each for data in BUILTIN.values() for each in data.downloads}


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


include: "rules/data.smk"
include: "rules/weak_labels.smk"
include: "rules/train.smk"
include: "rules/results.smk"
include: "rules/elections.smk"


# Removes the files under results/_work that no experiment in the config uses, and the logs.
rule clean:
    input:
        study.begin,
    localrule: True
    run:
        study.clean()


onsuccess:
    study.finish(complete=True)


onerror:
    study.finish(complete=False)
