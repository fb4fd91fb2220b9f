"""The jobs of a sweep: each config, with each combination of the varied settings, on each seed."""

import itertools
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from crosslight.errors import InputError
from crosslight.experiments.config import Config, assignments, load_config
from crosslight.experiments.labels import label
from crosslight.experiments.run import Run
from crosslight.experiments.weights import trained_steps
from crosslight.sweeps.parcels import DIGEST_FILE, pack

MAX_JOBS = 10_000


class Job(NamedTuple):
    variant: str  # what the jobs that differ only in their seed are called
    config: Config
    run: Run
    digest: str  # of the files that its config names

    def is_finished(self) -> bool:
        """Refuses a folder that holds something else."""
        stored = self.run.folder / DIGEST_FILE
        if not self.run.exists():
            if self.run.folder.exists():
                raise InputError(f"{self.run.folder} is in the way of a run: move it, or choose another --out")
            return False
        self.run.require_same(self.config)
        if stored.exists() and stored.read_bytes() != self.digest.encode():
            raise InputError(f"code or weights have changed since {self.run.folder} was trained: choose another --out")
        if trained_steps(self.run) < self.config.training.steps:
            raise InputError(f"{self.run.folder} is half trained: finish it with `crosslight train --resume`")
        return True


def _shown(value: Any) -> str:
    is_named = isinstance(value, str | Path) or (isinstance(value, dict) and "name" in value)
    return label(value) if is_named else str(value)


def make_grid(
    configs: Iterable[str | Path],
    seeds: Iterable[int],
    vary: Mapping[str, Sequence[Any]],
    overrides: Iterable[str],
    folder: Path,
) -> list[Job]:
    paths, fixed = [Path(each) for each in configs], list(overrides)
    seeds = list(dict.fromkeys(itertools.islice(seeds, MAX_JOBS + 1)))
    if not 0 < len(paths) * len(seeds) * math.prod(map(len, vary.values())) <= MAX_JOBS:
        raise InputError(
            f"a sweep needs a config, a seed and a value for each varied key, and {MAX_JOBS:,} runs at most"
        )
    if "seed" in [*vary, *(each.partition("=")[0].strip() for each in fixed)]:
        raise InputError("give a sweep's seeds with --seeds")
    jobs: dict[str, Job] = {}
    for path, *values in itertools.product(paths, *vary.values()):
        chosen = dict(zip(vary, values, strict=True))
        variant = " ".join([path.stem, *(f"{key.partition('.')[2]}={_shown(value)}" for key, value in chosen.items())])
        config = load_config(path, [*fixed, *assignments(chosen)])
        digest = pack(config).digest  # refuses files that cannot be read
        for seed in seeds:
            name = re.sub(r"[^\w.=+-]+", "_", f"{variant} seed={seed}")
            if name.casefold() in jobs:
                raise InputError(f"two runs would both be called {name}: rename a file, or drop a repeated value")
            seeded = Config.parse(config.model_dump() | {"seed": seed})
            jobs[name.casefold()] = Job(variant, seeded, Run(folder / "runs" / name), digest)
    return list(jobs.values())
