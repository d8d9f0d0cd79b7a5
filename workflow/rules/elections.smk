# An experiment of the kind `elections`: download → score_election → compare_elections
import json

from coarselearn.datasets.crosstab_files import ELECTIONS
from coarselearn.experiment.fingerprint import code_digest, digest
from coarselearn.experiment.status import say

DOWNLOADS |= {each.file: each for each in ELECTIONS.values()}
for name in study.config.running("elections"):
    TARGETS += [f"results/{name}/{file}" for file in ("metrics.csv", "summary.csv", "report.html")]


def election_scores(wildcards):
    study.begin()
    code = code_digest("coarselearn.experiment.elections")
    return [
        f"results/{wildcards.experiment}/scores/{name}~{digest(ELECTIONS[name], code)[:8]}.csv"
        for name in dict.fromkeys(study.config.experiments[wildcards.experiment].elections)
    ]


def changed_elections(wildcards):
    record = study.folder / f"results/{wildcards.experiment}/provenance.json"
    recorded = json.loads(record.read_text()).get("scores") if record.exists() else None
    return study.if_outdated(
        wildcards.experiment, is_current=recorded == election_scores(wildcards)
    )


# Estimates every district's table by each method, and scores it against the published one.
rule score_election:
    input:
        file=lambda wildcards: ancient(f"data/downloads/{ELECTIONS[wildcards.election].file}"),
    output:
        scores="results/{experiment}/scores/{election}~{key}.csv",
    log:
        "results/_runs/{experiment}.{election}~{key}.log",
    wildcard_constraints:
        experiment=one_of(study.config.of_kind("elections")),
        election=one_of(ELECTIONS),
    localrule: True
    run:
        election = wildcards.election
        study.work("experiment.elections:score_election", input, output, log, election=election)


rule compare_elections:
    input:
        election_scores,
        changed_elections,
    output:
        metrics="results/{experiment}/metrics.csv",
        summary="results/{experiment}/summary.csv",
        page="results/{experiment}/report.html",
        provenance="results/{experiment}/provenance.json",
    log:
        "results/_runs/{experiment}.report.log",
    wildcard_constraints:
        experiment=one_of(study.config.of_kind("elections")),
    localrule: True
    run:
        scores = election_scores(wildcards)
        study.work("report.elections:write_comparison", input, output, log, scores=scores)
        say(f"The results are in {output.page} and {output.summary}.")
