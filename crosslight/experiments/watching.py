"""Sets up controllers to be watched side by side, on an episode of an evaluation."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tqdm import tqdm

from crosslight.envs.backends import traits
from crosslight.errors import InputError
from crosslight.experiments.comparison import Comparison, held_out_demands
from crosslight.experiments.entrants import gather, shared_conditions, with_own
from crosslight.experiments.labels import REFERENCE
from crosslight.experiments.recording import Human, Recording
from crosslight.experiments.run import find_run
from crosslight.experiments.seeds import episode_seed

MAX_PANELS = 4
WINDOW_SECONDS = 300
HUMAN, YOU = "human", "you"


def recordings(
    runs: Iterable[str | Path] = (),
    controllers: Iterable[Any] | None = None,
    demand: Any = "uniform",
    *,
    episode: int = 0,
    seed: int = 0,
    seconds: int = WINDOW_SECONDS,
    trust_code: bool = False,
    progress_bar: bool = True,
    **conditions: Any,
) -> list[Recording]:
    """By default the runs play beside `actuated-tuned`; without a run, so does `fixed`.

    Where a backend runs one env at a time, the controllers play their first `seconds` now, one after the other.
    """
    stored = [find_run(folder) for folder in runs]
    if controllers is None:
        controllers = [REFERENCE][: MAX_PANELS - len(stored)] if stored else ["fixed", REFERENCE]
    named = list(controllers)
    if not 1 <= len(stored) + len(named) <= MAX_PANELS:
        raise InputError(f"1 to {MAX_PANELS} controllers can play side by side, not {len(stored) + len(named)}")
    shared = shared_conditions(stored, conditions)
    comparison = Comparison(
        shared, held_out_demands(with_own(stored, [demand], trust_code)), [episode_seed(seed, episode)], seed
    )
    entrants = gather(stored, [each for each in named if each != HUMAN], shared, trust_code)
    if HUMAN in named:
        entrants = {YOU: Human()} | entrants
    comparison.check()
    made = {}
    for name, controller in sorted(entrants.items(), key=lambda entrant: isinstance(entrant[1], Human)):
        made[name] = comparison.record(name, comparison.prepare(controller))
        if traits(shared.backend).exclusive and not isinstance(controller, Human):
            length = min(seconds, made[name].horizon)
            with tqdm(desc=name, total=length, unit="s", disable=not progress_bar) as bar:
                made[name].cut(length, bar.update)
    return [made[name] for name in entrants]
