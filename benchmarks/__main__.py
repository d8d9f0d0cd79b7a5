"""Run the benchmarks on one thread and write their figures to docs/benchmarks.md."""

import argparse
import os
import platform
import re
import subprocess
import sys
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"
SECTIONS = {
    "real_tables": "Real tables",
    "candidate_classifier": "CandidateClassifier",
    "candidate_methods": "Published methods for candidate sets",
    "votes": "Votes",
    "proportion_classifier": "ProportionClassifier",
    "proportion_methods": "Published methods for group shares",
    "crosstab": "Crosstabs",
    "text": "Text and many-valued categories",
    "labelling": "Rows to label",
    "ablation": "The parts of the engine",
    "commands": "Commands",
    "pipeline": "Pipeline",
    "memory": "Memory on a cluster",
}


def measure(section: str) -> str:
    """Run one module's tables, as Markdown."""
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scikit-learn"))
    parts = [
        f"## {SECTIONS[section]}",
        f"`python -m benchmarks {section}` on {os.cpu_count()} {platform.machine()} cores, "
        f"Python {platform.python_version()}, {libraries}.",
    ]
    for table in import_module(f"benchmarks.{section}").run():
        figures = table.figures.to_markdown(index=False, disable_numparse=True)
        parts += [f"### {table.title}", table.method, figures]
        print(table.title, figures, sep="\n", end="\n\n", flush=True)
    return "\n\n".join(parts) + "\n\n"


def publish(text: str) -> None:
    """Replace one section of the page and keep the others."""
    intro, *old = re.split(r"^(?=## )", PAGE.read_text(encoding="utf-8"), flags=re.MULTILINE)
    by_title = {part.partition("\n")[0][3:]: part.rstrip() + "\n\n" for part in [*old, text]}
    body = "".join(by_title.get(title, "") for title in SECTIONS.values())
    PAGE.write_text(f"{intro.rstrip()}\n\n{body}".rstrip() + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)}; default: all")
    parser.add_argument("--mirror", type=Path, help="a folder that holds the downloaded data sets")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"unknown sections {sorted(unknown)}; choose from {', '.join(SECTIONS)}")
    if options.mirror:
        os.environ["COARSELEARN_MIRROR"] = str(options.mirror.resolve())
    # Set before NumPy is imported, and inherited by child processes.
    for library in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    if len(options.sections) == 1:
        publish(measure(options.sections[0]))
        return
    # A child starts with its parent's peak memory, so each section gets a process of its own.
    for section in options.sections or SECTIONS:
        subprocess.run([sys.executable, "-m", "benchmarks", section], check=True)


if __name__ == "__main__":
    main()
