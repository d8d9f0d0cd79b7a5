# These paths are fixed, so provenance.json records what the tables were made from.
for plan in study.plans.values():
    names = "metrics.csv", "summary.csv", "predictions.parquet", "report.html", "figures", "tables"
    TARGETS += [*(f"{plan.folder}/{name}" for name in names), *map(str, plan.models)]


rule metrics:
    input:
        lambda wildcards: scored_files(study.plan(wildcards).cells),
        study.changed_config,
    output:
        "results/{experiment}/metrics.csv",
        "results/{experiment}/summary.csv",
        "results/{experiment}/provenance.json",
    log:
        "results/_runs/{experiment}.metrics.log",
    wildcard_constraints:
        experiment=one_of(study.config.of_kind("tasks")),
    localrule: True
    run:
        plan = study.plan(wildcards)
        study.work("experiment.tabulate:write_tables", input, output, log, plan=plan)


# This rule and the next read the fits too. The tables stand for them, since Snakemake's time to
# start a job grows with the square of its inputs.
rule predictions:
    input:
        "results/{experiment}/metrics.csv",
        "results/{experiment}/provenance.json",
    output:
        "results/{experiment}/predictions.parquet",
    log:
        "results/_runs/{experiment}.predictions.log",
    wildcard_constraints:
        experiment=one_of(study.config.of_kind("tasks")),
    localrule: True
    run:
        plan = study.plan(wildcards)
        study.work("experiment.predictions:write_predictions", input, output, log, plan=plan)


rule report:
    input:
        "results/{experiment}/metrics.csv",
        "results/{experiment}/summary.csv",
        "results/{experiment}/provenance.json",
    output:
        "results/{experiment}/report.html",
        directory("results/{experiment}/figures"),
        directory("results/{experiment}/tables"),
    log:
        "results/_runs/{experiment}.report.log",
    wildcard_constraints:
        experiment=one_of(study.config.of_kind("tasks")),
    localrule: True
    run:
        study.work("report.comparison:write_report", input, output, log, plan=study.plan(wildcards))


# Puts a table's best model where its user looks for it.
rule model:
    input:
        lambda wildcards: study.plan(wildcards).best[wildcards.dataset],
        "results/{experiment}/provenance.json",
    output:
        "results/{experiment}/models/{dataset}.model",
    wildcard_constraints:
        experiment=one_of(study.config.of_kind("tasks")),
    localrule: True
    run:
        shutil.copyfile(input[0], output[0])
