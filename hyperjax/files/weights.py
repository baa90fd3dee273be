"""Networks and checkpoints as safetensors files: named arrays, and details as JSON."""

import json
from pathlib import Path
from typing import Any

import jax
import numpy as np
import safetensors.numpy

from hyperjax.errors import InputError
from hyperjax.files.atomic import check_destination, write_atomically
from hyperjax.files.results import origin, refuse_newer

SUFFIXES = (".safetensors",)


def named_arrays(tree: Any) -> dict[str, Any]:
    return {
        jax.tree_util.keystr(path, simple=True, separator="/"): leaf
        for path, leaf in jax.tree.leaves_with_path(tree)
    }


def save_arrays(path: str | Path, kind: str, tree: Any, details: dict[str, Any]) -> None:
    arrays = {name: np.asarray(x, order="C") for name, x in named_arrays(tree).items()}
    metadata = {name: str(x) for name, x in origin().items()}
    metadata |= {"kind": kind} | {name: json.dumps(x) for name, x in details.items()}
    write_atomically(check_destination(path, SUFFIXES), safetensors.numpy.save(arrays, metadata))


def load_arrays(path: str | Path, kind: str, *names: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """The arrays by name, and the details with these `names`."""
    if not Path(path).is_file():
        raise InputError(f"Cannot read {path}: no such file.")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            if metadata.get("kind") != kind:
                raise InputError(f"{path} is not a {kind} that hyperjax saved.")
            refuse_newer(path, int(metadata["format_version"]))
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            return arrays, {name: json.loads(metadata[name]) for name in names}
    except (safetensors.SafetensorError, OSError, KeyError, json.JSONDecodeError):
        raise InputError(f"{path} is damaged, or is not a safetensors file.") from None


def filled(tree: Any, arrays: dict[str, Any], path: str | Path) -> Any:
    """`tree`, with the array of the same name and shape in the place of each leaf."""
    wanted = named_arrays(tree)
    for name, leaf in wanted.items():
        if name not in arrays or arrays[name].shape != np.shape(leaf):
            raise InputError(f"{path} is damaged: it has no {name} of shape {np.shape(leaf)}.")
    return jax.tree.unflatten(jax.tree.structure(tree), [arrays[name] for name in wanted])
