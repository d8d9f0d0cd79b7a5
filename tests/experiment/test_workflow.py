"""The workflow as Snakemake and the schedulers see it."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from studies import TABLES, config_of, from_nothing, groups, sets

pytestmark = pytest.mark.slow


def test_lint_finds_only_that_the_rules_name_no_conda_environment(study):
    # The rules run the library in the environment that runs Snakemake, because the planner must see
    # the very versions that the jobs will use: they are part of every key.
    study.configure(config_of(sets(["majority"])))
    titles = set(re.findall(r"^ +\* (.*):$", study.call("--lint", ok=False), re.MULTILINE))
    assert titles == {"Specify a conda environment or container for each rule."}


@pytest.fixture
def linked_environment(study, tmp_path):
    """Snakemake's executors do not quote the path of Python, which here may hold a space."""
    (tmp_path / "environment").symlink_to(sys.prefix)
    study.python = tmp_path / "environment" / Path(sys.executable).relative_to(sys.prefix)


def test_the_generic_plugin_submits_only_the_fits(study, linked_environment):
    submit = "echo {rule} {resources.mem_mb} {resources.runtime} >>submitted; bash"
    generic = "--executor", "cluster-generic", "--cluster-generic-submit-cmd", submit, "--jobs", "2"
    quick = "--seconds-between-status-checks", "1"
    assert study.run(config_of(sets(["pllog"])), TABLES, *generic, *quick) == 2
    submitted = [line.split() for line in (study.folder / "submitted").read_text().splitlines()]
    assert [rule for rule, _, _ in submitted] == ["train", "train"]
    assert study.tables() == from_nothing(study)


@pytest.mark.skipif(
    "COARSELEARN_TEST_SLURM" not in os.environ,
    reason="no Slurm to test on; .ci/run starts one and sets COARSELEARN_TEST_SLURM",
)
def test_slurm_gives_the_local_metrics(study, linked_environment):
    config = config_of(sets(["pllog"]), groups(["qgp"]), batch_size=2)
    profile = "--profile", "workflow/profiles/slurm"
    # A one-node cluster has no accounting daemon, and need not be spared frequent questions.
    small = (
        *("--slurm-status-command", "squeue", "--slurm-no-account"),
        *("--slurm-init-seconds-before-status-checks", "1", "--seconds-between-status-checks", "1"),
    )
    assert study.run(config, TABLES, *profile, *small) == 4
    jobs = subprocess.check_output(["squeue", "-h", "-t", "COMPLETED", "-o", "%k"], text=True)
    assert jobs.count("rule_train") == 2 == len(jobs.splitlines())
    assert study.tables() == from_nothing(study)
