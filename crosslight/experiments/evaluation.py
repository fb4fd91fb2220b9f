"""Trained agents, baselines and a user's controllers on the same held-out arrivals."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tqdm import tqdm

from crosslight.agents.baselines import SUMO_PROGRAMS
from crosslight.envs.backends import is_emulator
from crosslight.errors import InputError, whole_number
from crosslight.experiments.comparison import BUILT_IN, CONTROLLERS, Comparison, held_out_demands
from crosslight.experiments.config import films
from crosslight.experiments.entrants import Specs, gather, on_sumo, shared_conditions, with_own
from crosslight.experiments.labels import FORESIGHT
from crosslight.experiments.results import Results
from crosslight.experiments.rollout import Conditions, episodes_for
from crosslight.experiments.run import Run, find_run
from crosslight.experiments.seeds import MAX_EPISODES, Purpose, seeds_for
from crosslight.generators import SUITE

EPISODES, SLOW_EPISODES = 32, 8  # in the emulator; on other backends


class _Progress(tqdm):
    """Counts the evaluation's episodes. How many tuning takes is not known beforehand."""

    def __init__(self, episodes: int, shown: bool) -> None:
        layout = "{l_bar}{bar}| {elapsed}{postfix}"
        super().__init__(desc="evaluating", total=episodes, bar_format=layout, miniters=0, disable=not shown)

    def begin(self, controller: str) -> None:
        self._controller, self._tuning_episodes = controller, 0.0
        self.set_postfix_str(controller, refresh=False)

    def tuned(self, episodes: float) -> None:
        self._tuning_episodes += episodes
        self.set_postfix_str(f"{self._controller}: prepared on {self._tuning_episodes:,.0f} episodes", refresh=False)
        self.update(0)

    def played(self, episodes: float) -> None:
        self.update(min(episodes, (self.total or 0) - self.n))


def _notes(runs: list[Run], conditions: Conditions) -> list[str]:
    notes = []
    for run in runs:
        from crosslight.experiments.weights import trained_steps

        env, training = run.config().env, run.config().training
        if films(env.backend, env.observation) != films(conditions.backend, env.observation):
            notes.append(f"{run.name} learnt from another backend's pictures: these are new to it.")
        if (share := trained_steps(run) / training.steps) < 1:
            notes.append(f"{run.name} has had only {share:.0%} of its training.")
        if not training.redraw:
            notes.append(f"{run.name} was trained without redrawing: a demand from the same file is not held out.")
    return notes


def evaluate(
    runs: Iterable[str | Path] | str | Path = (),
    controllers: Specs | None = None,
    demands: Specs = SUITE,
    *,
    episodes: int | None = None,
    seed: int = 0,
    trust_code: bool = False,
    progress_bar: bool = True,
    **conditions: Any,
) -> Results:
    """Compare the agents of `runs` and the `controllers`. The other keywords are fields of `Conditions`.

    Controllers and demands are lists, or mappings from the names that they should have in the results.
    """
    stored = [find_run(folder) for folder in ([runs] if isinstance(runs, str | Path) else runs)]
    shared = shared_conditions(stored, conditions)
    played = held_out_demands(with_own(stored, demands, trust_code))
    if episodes is None:
        usual = EPISODES if is_emulator(shared.backend) else SLOW_EPISODES
        episodes = episodes_for(usual, shared, played.values(), SLOW_EPISODES)
    if controllers is None:
        controllers = (*SUMO_PROGRAMS, *CONTROLLERS) if on_sumo(shared) else CONTROLLERS
        if stored and is_emulator(shared.backend) and FORESIGHT not in [run.name for run in stored]:
            controllers = (*controllers, FORESIGHT)
    seeds = seeds_for(Purpose.EVALUATION, seed, whole_number("episodes", episodes, 1, MAX_EPISODES))
    comparison = Comparison(shared, played, seeds, seed)
    entrants = gather(stored, controllers, shared, trust_code)
    if not entrants:
        raise InputError("there is nothing to evaluate: name a run or a controller")
    comparison.check()
    curves = {run.name: curve for run in stored if (curve := run.curve()) is not None}
    metrics, prepared = {}, {}
    with _Progress(len(entrants) * len(comparison.demands) * episodes, progress_bar) as progress:
        for name, controller in entrants.items():
            progress.begin(name)
            prepared[name] = comparison.prepare(controller, progress.tuned)
            metrics[name] = comparison.play(prepared[name], progress.played)
    intervals = {name: getattr(each, "decision_interval", None) for name, each in entrants.items()}
    own = [name for name in entrants if name not in BUILT_IN]
    notes = _notes(stored, shared)
    notes += [f"{name}: {' '.join(each.notes)}" for name, each in comparison.demands.items() if each.notes]
    notes += [
        f"The backend lost {lost} of the vehicles under {name}; their delay ends where they were lost."
        for name, each in metrics.items()
        if (lost := each["removed"].sum())
    ]
    return Results(comparison, prepared, metrics, seed, own, intervals, curves, notes)
