import re
from pathlib import Path

import pytest
import yaml
from studies import ROOT, config_of, groups, sets

from coarselearn.common.errors import InputError
from coarselearn.experiment.config import read_config
from coarselearn.experiment.cost import megabytes, minutes
from coarselearn.experiment.jobs import share_out, with_needs
from coarselearn.experiment.plan import Planner

SHIPPED = yaml.safe_load((ROOT / "config.yaml").read_text())
SONGS = {"songs": {"path": "data/songs.csv", "candidates": "species", "ignore": "checked"}}


pytestmark = pytest.mark.usefixtures("in_scratch")


def on_songs(*methods, **task):
    return config_of({"datasets": "songs", "methods": list(methods), **task}, datasets=SONGS)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (
            config_of(sets(["pllog"]), sed=1),
            "unknown key 'sed' (did you mean seed?); choose from run",
        ),
        (config_of(sets(["pllog"]), run="u"), "run: unknown experiment 'u'; choose from t"),
        (config_of({"dataset": "wine", "methods": "pllog"}), "tasks[0]: unknown key 'dataset'"),
        (config_of(groups(["qgp"], sise=2)), "groups: unknown key 'sise' (did you mean size?)"),
        (config_of({"datasets": "wine"}), "tasks[0].methods: this key is required"),
        (config_of("wine"), "tasks[0]: should hold keys and values"),
        (config_of(sets(["pllog"], ["Wine"])), "unknown data set 'Wine' (did you mean wine?)"),
        (config_of(sets(["PLLOG"])), "methods: unknown method 'PLLOG' (did you mean pllog?)"),
        (config_of(sets([{"pllog": 1}])), "methods[0]: write a method as"),
        (config_of(sets([{"pllog": {"C": 1}}])), "pllog: unknown parameter 'C'; choose from rho"),
        (config_of(sets([{"pllog": {"rho": -1}}])), "pllog: rho should be greater than"),
        (config_of(sets([{"pllog": {"tune": {"rho": [1, "x"]}}}])), "pllog: rho should be"),
        (config_of(sets(["nowhere.Model"])), "cannot import nowhere.Model"),
        (config_of(sets(["pathlib.Path"])), "must be a class with the methods fit and predict"),
        (config_of(sets(["qgp"])), "qgp learns from group shares, but this task gives wine cand"),
        (config_of(groups(["qgp"], ["wine"])), "qgp takes two classes, and wine has 3"),
        (config_of(sets(["pllog"], r=3)), "candidates.r: choose from 1 to 2"),
        (config_of(sets(["pllog"], p=15)), "candidates.p[0]: should be less than or equal to 1"),
        (config_of(groups(["qgp"], column="age")), "groups.column: unknown column of wdbc 'age'"),
        (config_of(sets(["pllog"]), folds=1), "folds: should be greater than or equal to 2"),
        (config_of(sets(["pllog"]), folds=500), "folds: choose from 2 to 178"),
        (config_of({"datasets": "wine", "methods": "pllog"}), "wine has only true labels"),
        (config_of(sets(["pllog"]) | groups(["qgp"])), "give either candidates or groups"),
        ({"run": "../up", "experiments": {"../up": {}}}, "must start with a letter or digit"),
        (on_songs("supervised"), "supervised needs true labels, and songs has none"),
        (on_songs("pllog", groups={"size": 8}), "takes a true label in every row"),
        (on_songs("pllog") | {"datasets": {"songs": {"path": "x.mat"}}}, "there is no file x.mat"),
        (on_songs("pllog") | {"datasets": {"songs": {"paht": "x"}}}, "(did you mean path?)"),
        (on_songs("pllog") | {"datasets": {"wine": {"path": "x.mat"}}}, "a built-in data set has"),
    ],
)
def test_a_mistake_gets_one_line_with_the_key_and_the_choices(config, message):
    with pytest.raises(InputError, match=re.escape(message)) as raised:
        Planner(read_config(config)).plan("t")
    assert "\n" not in str(raised.value)


def test_exponents_are_numbers_though_yaml_reads_them_as_text():
    config = read_config(config_of(sets(yaml.safe_load("[{pllog: {rho: [1e-3, 1e2]}}]"))))
    assert config.experiments["t"].tasks[0].methods[0].parameters == {"rho": [0.001, 100.0]}


@pytest.mark.parametrize("name", SHIPPED["experiments"])
def test_the_shipped_experiments_are_valid(name):
    assert Planner(read_config(SHIPPED)).plan(name).fits


def train_jobs(config, name, slots):
    planner = Planner(read_config(config))
    plan = planner.plan(name)
    jobs = share_out(planner, with_needs(plan.artefacts, only_missing=True), slots, Path("run"))
    batches = [job for job in jobs if "/train/" in job.manifest]
    assert sorted(fit.path for job in batches for fit in job.artefacts) == sorted(
        {fit.path for fit in plan.fits}
    )
    return batches


def test_the_batches_fill_the_machine_and_no_more():
    assert sum(len(job.artefacts) for job in train_jobs(SHIPPED, "paper", 1)) == 2350
    assert len(train_jobs(SHIPPED, "paper", 2)) < 20
    assert 64 <= len(train_jobs(SHIPPED, "paper", 64)) < 100
    assert len(train_jobs(SHIPPED | {"batch_size": 1}, "paper", 2)) == 2350


def test_requests_follow_the_data_and_the_method_and_grow_on_a_retry():
    def cost(method, dataset):
        task = {"datasets": dataset, "methods": method}
        return train_jobs(config_of(task), "t", 1)[0].cost

    small, large, light = cost("ipal", "lost"), cost("ipal", "birdsong"), cost("plknn", "birdsong")
    assert large.megabytes > max(small.megabytes, light.megabytes)
    assert large.seconds > max(small.seconds, light.seconds)
    for request in (megabytes, minutes):
        assert request(large, attempt=2) == 2 * request(large, attempt=1)
