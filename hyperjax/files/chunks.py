"""The finished parts of a long sweep, kept in a folder."""

import contextlib
import io
import secrets
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hyperjax.errors import InputError
from hyperjax.files.atomic import write_atomically

type Arrays = dict[str, np.ndarray]
_PATTERN = "{}-{}.chunk"


class Chunks(NamedTuple):
    folder: Path
    digest: str
    """Of all that the numbers depend on. Chunks of any other sweep are never read."""

    def read(self) -> Iterator[Arrays]:
        """Makes the folder. A damaged chunk is left out, and so computed again."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot keep chunks in {self.folder}: {error.strerror}.") from None
        for path in self.folder.glob(_PATTERN.format(self.digest, "*")):
            try:
                with path.open("rb") as file, np.lib.npyio.NpzFile(file) as chunk:
                    arrays = None if chunk.zip is None or chunk.zip.testzip() else dict(chunk)
            except (OSError, ValueError, EOFError, RuntimeError, zipfile.BadZipFile):
                continue
            if arrays:
                yield arrays

    def write(self, arrays: Arrays) -> None:
        content = io.BytesIO()
        np.savez(content, allow_pickle=False, **arrays)
        name = _PATTERN.format(self.digest, secrets.token_hex(8))
        write_atomically(self.folder / name, content.getvalue())


def remove_chunks(folder: Path) -> None:
    """And then the folder, unless it holds anything else."""
    with contextlib.suppress(OSError):
        for path in (*folder.glob(_PATTERN.format("*", "*")), *folder.glob(".*.partial")):
            path.unlink()
        folder.rmdir()
