# Only these two rules go to a cluster. Each retry asks for twice the memory and twice the time.


# Fits one fold (`fold=2`), or several quick ones (`fold=0-4`), and stores their test predictions.
rule train:
    input:
        unpack(study.weak_labels),  # drawn sets, votes or groups; for `supervised` alone, the truth
        features=study.features,
        given=GIVEN,
        folds=FOLDS,
    output:
        predictions=FIT,
    log:
        log_of(FIT),
    wildcard_constraints:
        repeat=r"\d+",
        fold=r"\d+(?:-\d+)?",
    # Longest first, so that no core waits at the end.
    priority: lambda wildcards: round(study.job_seconds(wildcards))
    group:
        study.batch
    resources:
        mem_mb=lambda wildcards, attempt: study.megabytes(wildcards) * 2 ** (attempt - 1),
        runtime=lambda wildcards, attempt: (
            cost.minutes(study.job_seconds(wildcards), study.jobs_in_batch(wildcards))
            * 2 ** (attempt - 1)
        ),
        turns=1,
    run:
        study.train(wildcards, input, output, log)


def refit_megabytes(wildcards, attempt):
    trials = (cell.trial for cell in study[wildcards.best])
    guesses = (cost.megabytes(each.data.facts, each.entrant.method, {}) for each in trials)
    return max(guesses) * 2 ** (attempt - 1)


def refit_minutes(wildcards, attempt):
    guesses = (cost.seconds(cell.trial.data, cell.trial.entrant) for cell in study[wildcards.best])
    return cost.minutes(max(guesses)) * 2 ** (attempt - 1)


# Fits the best method by label-free score on all rows of a user's table.
rule refit:
    input:
        lambda wildcards: scored_files(study[wildcards.best]),
        features=study.features,
    output:
        model=BEST,
    log:
        log_of(BEST),
    resources:
        mem_mb=refit_megabytes,
        runtime=refit_minutes,
    run:
        cells, seed = study[wildcards.best], study.seed(wildcards, "refit")
        study.work("experiment.best:refit", input, output, log, cells=cells, seed=seed)
