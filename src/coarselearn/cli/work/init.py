"""`coarselearn init`: a pipeline folder of one's own."""

import shutil
from pathlib import Path

from coarselearn.common.errors import InputError, some_of
from coarselearn.common.files import written_whole
from coarselearn.experiment import TEMPLATE

_PATTERNS = ["Snakefile", "config.yaml", "profiles/*/*", "workflow/profiles/*/*"]
_EXAMPLES = ["districts", "leaves", "messages", "new-messages", "people", "songs"]
_EXAMPLES += ["ward-ages", "ward-votes"]
_OLD_RULES = ["clean", "common", "data", "results", "train", "weak_labels"]
_OLD_SCRIPTS = ["clean", "download", "make", "metrics", "refit", "report", "train"]


def init(folder: Path) -> None:
    """Copy a config, the profiles and the examples into `folder`, unless that replaces anything."""
    names = [
        file.relative_to(TEMPLATE)
        for pattern in (*_PATTERNS, *(f"data/{name}.csv" for name in _EXAMPLES))
        for file in sorted(TEMPLATE.glob(pattern))
    ]
    copies = [folder / name for name in names]
    if taken := [copy for copy in copies if copy.exists() or copy.is_symlink()]:
        mend = "Add --upgrade" if _has_old_rules(folder) else "Choose a new folder"
        raise InputError(f"{some_of(taken, 3)} would be overwritten. {mend}.")
    for name in names:
        _copy(name, folder)
    print(f"Made {folder}. Edit its config.yaml if you like, then run there: snakemake --cores 2")


def replace_rules(folder: Path) -> None:
    """Put aside the rules that version 0.1.0 copied, which the user may have edited."""
    if not _has_old_rules(folder):
        if not (folder / "Snakefile").is_file():
            raise InputError(f"{folder} has no Snakefile. Leave out --upgrade to make a pipeline.")
        print(f"{folder} holds no rules of version 0.1.0, so there is nothing to upgrade.")
        return
    aside = folder / "rules-0.1.0"
    if aside.exists():
        raise InputError(f"{aside} is in the way. Rename it, and upgrade again.")
    rules = (f"workflow/rules/{name}.smk" for name in _OLD_RULES)
    for name in ["Snakefile", *rules, *(f"scripts/{name}.py" for name in _OLD_SCRIPTS)]:
        if (folder / name).exists():
            (aside / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).rename(aside / name)
    for emptied in (folder / "workflow/rules", folder / "scripts"):
        if emptied.is_dir() and not any(emptied.iterdir()):
            emptied.rmdir()
    _copy(Path("Snakefile"), folder)
    print(
        f"{folder} now uses the installed rules. The old ones are in {aside}; if you added rules "
        "of your own to them, copy those into the new Snakefile."
    )


def _has_old_rules(folder: Path) -> bool:
    return (folder / "workflow/rules/common.smk").is_file()


def _copy(name: Path, folder: Path) -> None:
    with written_whole(folder / name) as scratch:
        shutil.copyfile(TEMPLATE / name, scratch)
