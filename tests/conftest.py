import gc
import os
import subprocess
import sys
from pathlib import Path

import pytest

import hyperjax  # noqa: F401  (turns on 64-bit mode before any test imports JAX)

REFERENCE_DATA = Path(__file__).parents[2] / "shared" / "reference" / "data"
LONGEST = (
    *("test_chain", "test_optimize", "test_collocated", "test_docs"),
    *("test_optimize_populations", "test_solve", "test_cruise_study", "test_gradients"),
    *("test_optima", "test_commands", "test_rotating", "test_optimize_glide", "test_references"),
    *("test_batches", "test_long_sweeps", "test_cruise_learning", "test_derivatives"),
    "test_glide_study",  # After the chain, whose programs it shares.
)

# Workers and commands share one GPU, most of which the first would otherwise take.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
gc.set_threshold(200_000)  # Tracing makes many objects, and collecting them often is slow.


def pytest_collection_modifyitems(items):
    """The longest modules go first, so that the workers finish together."""
    items.sort(key=lambda item: (*LONGEST, item.path.stem).index(item.path.stem))


@pytest.fixture(scope="session")
def cache_folder(tmp_path_factory, worker_id):
    """One for all the workers of a run, which is mostly spent compiling."""
    own = tmp_path_factory.getbasetemp()
    return (own if worker_id == "master" else own.parent) / "cache"


@pytest.fixture(autouse=True, scope="session")
def share_compiled_programs(cache_folder):
    import jax

    jax.config.update("jax_compilation_cache_dir", os.fspath(cache_folder))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.5)


@pytest.fixture(scope="session")
def reference_data():
    if not REFERENCE_DATA.is_dir():
        pytest.skip("NASA's tables are not distributed with hyperjax, and their folder is absent")
    return REFERENCE_DATA


@pytest.fixture(autouse=True, scope="module")
def release_compiled_programs():
    yield
    import jax

    jax.clear_caches()


@pytest.fixture(scope="session")
def command(cache_folder):
    """Runs `hyperjax` in a process of its own, away from the user's cache."""

    def run(*arguments, cwd=None, cache=cache_folder):
        return subprocess.run(
            [sys.executable, "-m", "hyperjax", *map(str, arguments)],
            env=os.environ | {"HYPERJAX_CACHE_DIR": str(cache)},
            cwd=cwd,
            capture_output=True,
            encoding="utf-8",
        )

    return run
