import ast
import importlib.util
import os
import pkgutil
import subprocess
import sys
from pathlib import Path

import pytest

import benchmarks
import crosslight

LAYERS = [
    {"errors", "lines", "units", "words"},
    {"compiled", "plugins", "settings", "writing"},
    {"files", "storage", "threads"},
    {"randomness", "junction", "sheets", "presenting"},
    {"detectors"},
    {"generators", "sim", "scene"},
    {"envs", "network"},
    {"agents"},
    {"experiments"},
    {"reports"},
    {"sweeps"},
    {"cli"},
    {"__main__"},
]
HEAVY = {"torch", "pandas", "pygame", "matplotlib", "libsumo", "carla"}


def test_a_package_imports_only_from_the_layers_above_it():
    package, depth = Path(crosslight.__file__).parent, {name: at for at, layer in enumerate(LAYERS) for name in layer}
    for path in package.rglob("*.py"):
        own = path.relative_to(package).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("crosslight"):
                used = [*node.module.split("."), node.names[0].name][1]
                assert used == own or depth[used] < depth[own], f"{path} imports {used}"


@pytest.mark.parametrize(
    ("program", "absent"),
    [
        ("import crosslight.cli", HEAVY | {"numba"}),
        ("import crosslight, gymnasium; gymnasium.make(crosslight.ENV_ID).reset()", HEAVY),
        ("import crosslight.experiments.evaluation", {"torch"}),
    ],
)
def test_heavy_libraries_load_only_when_needed(program, absent):
    loaded = subprocess.check_output([sys.executable, "-c", f"{program}; import sys; print(*sys.modules)"], text=True)
    assert not absent & set(loaded.split())


def test_every_benchmark_imports():
    if not all(map(importlib.util.find_spec, ["carla", "libsumo", "osmnx", "stable_baselines3"])):
        pytest.skip("needs the extras")
    names = [module.name for module in pkgutil.walk_packages(benchmarks.__path__, "benchmarks.")]
    assert "benchmarks.results.page" in names
    subprocess.run([sys.executable, "-c", f"import {', '.join(names)}"], cwd=benchmarks.CONFIGS.parent, check=True)


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "file").touch()
    program = "import numpy as np; from crosslight.randomness import child; print(child(np.zeros(1, 'u8'), 0)[0])"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "file" / "cache")}
    printed = subprocess.check_output([sys.executable, "-c", program], text=True, env=environment)
    assert int(printed) == 0xE220A8397B1DCDAF  # SplitMix64's first output from seed 0
