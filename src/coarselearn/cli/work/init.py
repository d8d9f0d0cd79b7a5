"""`coarselearn init`: a pipeline folder of one's own."""

import shutil
from pathlib import Path

from coarselearn.common.errors import InputError, some_of
from coarselearn.common.files import written_whole

_PACKAGE = Path(__file__).parents[2]
_PATTERNS = ["Snakefile", "config.yaml", "profiles/**/*", "workflow/**/*", "scripts/*.py"]
_EXAMPLES = ["data/songs.csv", "data/people.csv", "data/districts.csv"]


def init(folder: Path) -> None:
    """Copy the workflow and the examples into `folder`, unless that would replace anything."""
    # A wheel carries the files in the package; an editable install has them in its checkout.
    packaged = _PACKAGE / "template"
    template = packaged if packaged.is_dir() else _PACKAGE.parents[1]
    copies = {
        folder / file.relative_to(template): file
        for pattern in (*_PATTERNS, *_EXAMPLES)
        for file in sorted(template.glob(pattern))
        if file.is_file() and "__pycache__" not in file.relative_to(template).parts
    }
    if taken := [copy for copy in copies if copy.exists() or copy.is_symlink()]:
        raise InputError(f"{some_of(taken, 3)} would be overwritten. Choose a new folder.")
    for copy, file in copies.items():
        with written_whole(copy) as scratch:
            shutil.copyfile(file, scratch)
    print(f"Made {folder}. Edit its config.yaml if you like, then run there: snakemake --cores 2")
