# Fetches a file from the mirror or the network. One that is there with the right checksum stays.
rule download:
    input:
        study.begin,
    output:
        file=update("data/downloads/{file}"),
    localrule: True
    run:
        study.work(
            "experiment.prepare:download",
            input,
            output,
            log,
            source=DOWNLOADS[wildcards.file],
            mirror=study.config.mirror,
        )


# Reads a data set, and stores its true labels apart from the rest.
rule prepare:
    input:
        study.downloads,
        ancient(study.own_files),  # their bytes are in the digest, so their times say nothing
    output:
        features=FEATURES,
        given=GIVEN,
        truth=TRUTH,
    log:
        log_of(FEATURES),
    localrule: True
    run:
        study.work("experiment.prepare:prepare", input, output, log, data=study[wildcards.data])


# Runs a table's `encoder` on its text, once for all folds and methods.
rule embed:
    input:
        features=FEATURES,
    output:
        embedded=EMBEDDED,
    log:
        log_of(EMBEDDED),
    localrule: True
    run:
        encoder = study[wildcards.data].encoder
        study.work("experiment.prepare:embed", input, output, log, encoder=encoder)
