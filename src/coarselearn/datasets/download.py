"""Fetching a built-in data set's file."""

import shutil
from pathlib import Path

import pooch

from coarselearn.common.errors import InputError
from coarselearn.common.files import written_whole
from coarselearn.datasets.catalog import Download

DOWNLOADS = Path("data/downloads")


def fetch(download: Download, folder: Path, mirror: Path | None = None, retries: int = 2) -> Path:
    """Put the file into `folder`, from `mirror` if it is there, and return its path."""
    target = folder / download.file
    if _is_intact(target, download):
        return target
    copy = mirror / download.file if mirror else None
    if copy and copy.exists():
        if not _is_intact(copy, download):
            raise InputError(
                f"{copy} does not have the SHA-256 {download.sha256}. "
                f"Replace it with {download.url}"
            )
        with written_whole(target) as scratch:
            shutil.copyfile(copy, scratch)
        return target
    source = pooch.create(
        path=folder,
        base_url="",
        registry={download.file: f"sha256:{download.sha256}"},
        urls={download.file: download.url},
        retry_if_failed=retries,
    )
    try:
        source.fetch(download.file, progressbar=True)
    except (OSError, ValueError) as error:
        reason = "wrong checksum" if isinstance(error, ValueError) else type(error).__name__
        raise InputError(
            f"Could not download {download.file} ({reason}). Fetch {download.url} elsewhere and "
            f"save it as {target}, or pass --config mirror=FOLDER with a folder that holds "
            f"{download.file}."
        ) from None
    return target


def _is_intact(path: Path, download: Download) -> bool:
    return path.exists() and pooch.file_hash(str(path)) == download.sha256
