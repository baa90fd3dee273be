"""The compilation cache, which spares every run but the first its longest wait."""

import os
import warnings
from pathlib import Path

import jax
import platformdirs

from hyperjax.programs import keep_programs_in


def use_compilation_cache() -> None:
    """Keep traced and compiled programs in the user's cache folder. Failing to is no error."""
    folder = Path(os.environ.get("HYPERJAX_CACHE_DIR") or platformdirs.user_cache_path("hyperjax"))
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError:
        return
    keep_programs_in(folder)
    if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        jax.config.update("jax_compilation_cache_dir", os.fspath(folder))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")
