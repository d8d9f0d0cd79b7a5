import json
import sys
from pathlib import Path

from coarselearn.experiment.config import NAME
from coarselearn.experiment.cost import megabytes, minutes
from coarselearn.experiment.run import Run
from coarselearn.common.process import collect_garbage_seldom

SCRIPTS = Path(workflow.basedir) / "scripts"
# What a job reads, its log and its manifest differ only in their suffix.
JOB = "results/_runs/{run}/{stage}/{job}"

collect_garbage_seldom()
study = Run()
if workflow.is_main_process:
    slots = workflow.resource_settings.nodes or workflow.resource_settings.cores
    study.plan(config, slots)


wildcard_constraints:
    experiment=NAME,
    run="[^/]+",


def script(name):
    return [sys.executable, SCRIPTS / f"{name}.py"]
