"""The folder in which the policies of one training are saved."""

import json
from pathlib import Path

from hyperjax.errors import InputError
from hyperjax.files.atomic import make_folder

_ALWAYS = ("summary.json", "library.nc", "published.safetensors", "one_layer.safetensors")
_IF_RECOMMENDED = ("wider_library.nc", "recommended.safetensors")


def prepare_folder(folder: Path, *, recommended: bool) -> dict[str, Path]:
    """Make the folder, and return each file that is to be written in it, by its stem."""
    make_folder(folder)
    if (summary := folder / _ALWAYS[0]).exists() and not _is_of_a_training(summary):
        raise InputError(f"{summary} is not from a training. Move it, or name another folder.")
    names = _ALWAYS + _IF_RECOMMENDED * recommended
    for name in _IF_RECOMMENDED:
        if name not in names and (folder / name).exists():
            raise InputError(
                f"{folder / name} is from another training, and would pass for a result of this "
                "one. Remove it, or name another folder."
            )
    return {Path(name).stem: folder / name for name in names}


def _is_of_a_training(summary: Path) -> bool:
    try:
        return {"libraries", "networks", "trial"} <= json.loads(summary.read_bytes()).keys()
    except (OSError, ValueError, AttributeError):
        return False
