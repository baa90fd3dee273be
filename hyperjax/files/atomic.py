"""Writing a file without ever leaving half of one."""

import os
import secrets
import shutil
from collections.abc import Collection
from pathlib import Path

from hyperjax.errors import InputError


def check_destination(path: str | Path, suffixes: Collection[str]) -> Path:
    path = Path(path)
    if path.suffix.lower() not in suffixes:
        raise InputError(f"Cannot write {path}: its name must end in {' or '.join(suffixes)}.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
    if path.is_dir() or not os.access(path.parent, os.W_OK):
        raise InputError(f"Cannot write {path}: it is a folder, or its folder is read-only.")
    return path


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from None
    if not os.access(folder, os.W_OK):
        raise InputError(f"Cannot write in {folder}: it is read-only.")


def write_atomically(path: Path, content: bytes) -> None:
    """A file already at `path` stays whole until the new one is."""
    path = path.resolve()
    draft = path.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        draft.unlink(missing_ok=True)
