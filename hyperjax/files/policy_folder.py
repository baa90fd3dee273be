"""The folder in which the policies of one training are saved."""

import os
from pathlib import Path

from hyperjax.errors import InputError

_ALWAYS = ("summary.json", "library.nc", "published.safetensors", "one_layer.safetensors")
_IF_RECOMMENDED = ("wider_library.nc", "recommended.safetensors")


def prepare_folder(folder: Path, *, recommended: bool) -> dict[str, Path]:
    """Make the folder, and return each file that is to be written in it, by its stem."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from None
    if not os.access(folder, os.W_OK):
        raise InputError(f"Cannot write in {folder}: it is read-only.")
    names = _ALWAYS + _IF_RECOMMENDED * recommended
    for name in _IF_RECOMMENDED:
        if name not in names and (folder / name).exists():
            raise InputError(
                f"{folder / name} is from another training, and would pass for a result of this "
                "one. Remove it, or name another folder."
            )
    return {Path(name).stem: folder / name for name in names}
