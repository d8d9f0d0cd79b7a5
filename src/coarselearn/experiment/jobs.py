"""Sharing the missing artefacts out among jobs.

A process costs as much as dozens of small fits, so a job makes many artefacts. Snakemake deletes
the outputs of a job that fails, so a job declares only a manifest, and the artefacts outlive it.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from coarselearn.datasets.catalog import BUILTIN, Download
from coarselearn.experiment.cache import Artefact
from coarselearn.experiment.cost import Cost, data_cost
from coarselearn.experiment.plan import Planner

STAGES = ("prepare", "folds", "candidates", "groups", "train")
SHORTEST_BATCH, LONGEST_BATCH = 30, 600  # seconds
SMALL = 0.1  # seconds to read; data sets below this share their jobs
BATCHES_PER_SLOT = 4  # so that no slot waits long for the last batch


@dataclass
class Job:
    """Artefacts of one stage, or a file to download."""

    manifest: str
    cost: Cost
    artefacts: list[Artefact] = field(default_factory=list)
    after: list[str] = field(default_factory=list)  # the manifests of the jobs that must come first
    download: Download | None = None
    mirror: Path | None = None


def with_needs(artefacts: Iterable[Artefact], *, only_missing: bool) -> list[Artefact]:
    """Some artefacts and all that they are made from, each once."""
    seen: dict[Artefact, bool] = {}

    def visit(artefact: Artefact) -> None:
        if artefact not in seen:
            seen[artefact] = not (only_missing and artefact.exists())
            for need in artefact.needs.values() if seen[artefact] else ():
                visit(need)

    for artefact in artefacts:
        visit(artefact)
    return [artefact for artefact, wanted in seen.items() if wanted]


def share_out(planner: Planner, missing: list[Artefact], slots: int, folder: Path) -> list[Job]:
    """Jobs that make all of `missing`, for a machine or cluster that runs `slots` at a time."""
    piles: dict[tuple[str, str], list[Artefact]] = defaultdict(list)
    for artefact in sorted(missing, key=lambda each: STAGES.index(each.stage)):
        data = planner.data[artefact]
        is_small = data_cost(data).seconds < SMALL
        piles[artefact.stage, "mixed" if is_small else data.name].append(artefact)
    per_slot = sum(planner.costs[each].seconds for each in missing if each.stage == "train") / slots
    batch_seconds = min(max(per_slot / BATCHES_PER_SLOT, SHORTEST_BATCH), LONGEST_BATCH, per_slot)

    jobs: list[Job] = []
    first: dict[Artefact, str] = {}  # the manifest of the job that makes an artefact
    for (stage, name), pile in piles.items():
        batches = _batches(planner, pile, batch_seconds, slots) if stage == "train" else [pile]
        for number, batch in enumerate(batches, 1):
            downloads = _downloads(planner, batch, folder) if stage == "prepare" else []
            after = {first[need] for each in batch for need in each.needs.values() if need in first}
            after |= {download.manifest for download in downloads}
            costs = [planner.costs[each] for each in batch]
            cost = Cost(sum(each.seconds for each in costs), max(each.megabytes for each in costs))
            job = Job(
                f"{folder.as_posix()}/{stage}/{name}-{number}.done", cost, batch, sorted(after)
            )
            first |= dict.fromkeys(batch, job.manifest)
            jobs += [*downloads, job]
    return jobs


def _downloads(planner: Planner, artefacts: list[Artefact], folder: Path) -> list[Job]:
    sets = {planner.data[each].name: planner.data[each] for each in artefacts}
    return [
        Job(
            f"{folder.as_posix()}/download/{name}.done",
            data_cost(data),
            download=source,
            mirror=planner.config.mirror,
        )
        for name, data in sets.items()
        if name in BUILTIN and isinstance(source := BUILTIN[name].source, Download)
    ]


def _batches(
    planner: Planner, fits: list[Artefact], seconds: float, slots: int
) -> list[list[Artefact]]:
    """Deal the fits out like cards: each batch gets the same mix, however wrong the costs are."""
    if size := planner.config.batch_size:
        count = math.ceil(len(fits) / size)
    else:
        count = math.ceil(sum(planner.costs[fit].seconds for fit in fits) / seconds - 1e-6)
        count += -count % slots if count > slots else 0  # a last round that leaves no slot idle
        count = min(max(count, 1), len(fits))
    dearest_first = sorted(fits, key=lambda fit: -planner.costs[fit].seconds)
    return [dearest_first[start::count] for start in range(count)]
