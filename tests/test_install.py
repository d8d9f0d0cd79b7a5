"""The package as a user gets it: installed outside the checkout, from a wheel or from git."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pandas as pd
import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation", "--quiet"]
SMALL_STUDY = """
run: [small]
datasets:
  installed: {path: data/songs.csv, candidates: species, block: recording, labels: checked}
experiments:
  small:
    folds: 2
    repeats: 1
    tasks: [{datasets: [installed], methods: [pllog]}]
"""


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def repository_of_the_checkout(folder):
    """The files as they are now, committed or not."""
    for name in run("git", "ls-files", "-zco", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for arguments in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "Copy"]):
        run("git", *arguments, cwd=folder)
    return folder


def libraries(environment):
    return Path(sysconfig.get_path("purelib", "venv", {"base": environment}))


def install(requirement, folder):
    """Make an environment that borrows this one's libraries, but not its editable install."""
    venv.create(folder, symlinks=True)
    (libraries(folder) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    run(
        folder / "bin/python",
        "-m",
        "pip",
        "install",
        *OFFLINE,
        "--ignore-installed",
        "--no-compile",
        requirement,
    )


@pytest.fixture(scope="module")
def environments(tmp_path_factory):
    """One with the package from a wheel, and one with it from a git URL."""
    folder = tmp_path_factory.mktemp("installs")
    source = repository_of_the_checkout(folder / "source")
    run(sys.executable, "-m", "pip", "wheel", *OFFLINE, "--wheel-dir", folder, source)
    install(next(folder.glob("*.whl")), folder / "wheel")
    install(f"git+{source.as_uri()}", folder / "git")
    shutil.rmtree(source)
    return folder / "wheel", folder / "git"


def installed_files(environment):
    package = libraries(environment) / "coarselearn"
    files = (
        path for path in package.rglob("*") if path.is_file() and "__pycache__" not in path.parts
    )
    return {path.relative_to(package): path.read_bytes() for path in files}


def test_a_wheel_and_git_install_the_same_and_it_all_works(environments, tmp_path):
    from_wheel, from_git = environments
    assert installed_files(from_git) == installed_files(from_wheel)
    run(from_git / "bin/coarselearn", "init", tmp_path / "study")

    programs = from_wheel / "bin"
    environment = os.environ | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
    study = tmp_path / "study"

    def shell(line):
        return run(*line.split(), cwd=study, env=environment)

    assert str(from_wheel) in shell("python -c print(__import__('coarselearn').__file__)")
    shell("coarselearn fit data/songs.csv --candidates species --method pllog -o songs.model")
    shell("coarselearn predict songs.model data/songs.csv -o out.csv")
    assert pd.read_csv(study / "out.csv")["prediction"].nunique() == 5

    (study / "small.yaml").write_text(SMALL_STUDY)
    shell("python -m snakemake --cores 2 --configfile small.yaml")
    assert pd.read_csv(study / "results/small/summary.csv")["accuracy"].item() > 0.6
    (best,) = study.glob("results/small/**/*.model")
    shell(f"coarselearn predict {best.relative_to(study)} data/songs.csv -o best.csv")
    assert pd.read_csv(study / "best.csv")["prediction"].nunique() == 5


def test_compiled_modules_import_with_nowhere_to_write(tmp_path):
    # A file in the place of a folder stops even root, who may write to a read-only one.
    package = tmp_path / "coarselearn"
    shutil.copytree(ROOT / "src/coarselearn", package, ignore=shutil.ignore_patterns("__pycache__"))
    for init in package.rglob("__init__.py"):
        init.with_name("__pycache__").touch()
    (tmp_path / "home").touch()
    compiled = [
        ".".join(path.relative_to(tmp_path).with_suffix("").parts)
        for path in package.rglob("*.py")
        if "njit" in path.read_text()
    ]
    environment = {"HOME": str(tmp_path / "home"), "PYTHONPATH": str(tmp_path)}
    code = f"import {', '.join(compiled)}; print(coarselearn.__file__)"
    assert len(compiled) > 1 and str(package) in run(sys.executable, "-c", code, env=environment)
