"""The compilation cache, which spares every run but the first its longest wait."""

import os
import warnings

import jax
import platformdirs


def use_compilation_cache() -> None:
    """Cache in the user's folder, unless JAX has been given one. Failing to is no error."""
    folder = jax.config.jax_compilation_cache_dir  # type: ignore[attr-defined]
    if folder is None:
        folder = platformdirs.user_cache_path("hyperjax") / "compiled"
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError:
            return
    jax.config.update("jax_compilation_cache_dir", os.fspath(folder))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")
