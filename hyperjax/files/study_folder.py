"""The folder in which a study is saved."""

import json
from pathlib import Path

from hyperjax.errors import InputError
from hyperjax.files.atomic import make_folder

REPORT, SUMMARY, COMPARISON = "report.html", "summary.json", "comparison.csv"
FIGURES, DATA = "figures", "data"


def earlier_files(folder: Path, kind: str) -> list[Path]:
    """Make the folder, and return what an earlier study of this kind left there.

    Any other file where a study writes is refused, to be neither lost nor taken for a result.
    """
    found = [folder / name for name in (REPORT, SUMMARY, COMPARISON) if (folder / name).exists()]
    found += [path for name in (FIGURES, DATA) for path in (folder / name).glob("[!.]*")]
    listed = _listed(folder / SUMMARY, kind)
    for path in found:
        if path.relative_to(folder).as_posix() not in listed:
            raise InputError(f"{path} is not from a {kind} study. Move it, or name another folder.")
    for path in (folder, folder / FIGURES, folder / DATA):
        make_folder(path)
    return found


def _listed(summary: Path, kind: str) -> list[str]:
    try:
        earlier = json.loads(summary.read_bytes())
        return list(earlier["files"]) if earlier["study"] == kind else []
    except (OSError, ValueError, LookupError, TypeError):
        return []
