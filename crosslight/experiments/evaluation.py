"""Trained agents, baselines and a user's controllers on the same held-out arrivals."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from tqdm import tqdm

from crosslight.agents import Controller
from crosslight.agents.baselines import SUMO_PROGRAMS, SumoProgram
from crosslight.envs.backends import is_emulator
from crosslight.errors import InputError, whole_number
from crosslight.experiments.comparison import BUILT_IN, CONTROLLERS, Comparison, held_out_demands, make_controller
from crosslight.experiments.config import films
from crosslight.experiments.labels import FORESIGHT, REFERENCE, labelled
from crosslight.experiments.results import Results
from crosslight.experiments.rollout import FROM_RUNS, Conditions, episodes_for
from crosslight.experiments.run import Run, find_run, refuse_code
from crosslight.experiments.seeds import MAX_EPISODES, Purpose, seeds_for
from crosslight.generators import SUITE
from crosslight.plugins import split, with_settings

EPISODES, SLOW_EPISODES = 32, 8  # in the emulator; on other backends

OWN = "own"

Specs = Mapping[str, Any] | Iterable[Any]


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


def shared_conditions(runs: list[Run], given: Mapping[str, Any]) -> Conditions:
    """What the user gave; otherwise the runs' junction and sensors, and a decision interval that is no handicap."""
    own, settings = [Conditions.like(run.config().env) for run in runs], dict(given)
    for name in FROM_RUNS:
        values = {
            run.junction() if name == "junction" else getattr(conditions, name)
            for run, conditions in zip(runs, own, strict=True)
            if name not in given
        }
        if len(values) > 1:
            raise InputError(f"the runs differ in {name}: choose one with --{name.replace('_', '-')}")
        if values:
            settings.setdefault(name, values.pop())
    interval = min(each.decision_interval for each in own or [Conditions()])
    return with_settings("the evaluation", Conditions, {"decision_interval": interval} | settings)()


def replace_own(demands: Specs, own: Callable[[], list[Any]]) -> Specs:
    """The demand `own` stands for those that runs were trained on."""
    given = [demands] if isinstance(demands, str) else demands
    if not isinstance(given, list | tuple) or OWN not in given:
        return demands
    return [spec for each in given for spec in (own() if each == OWN else [each])]


def with_own(runs: list[Run], demands: Specs, trust_code: bool) -> Specs:
    def own() -> list[Any]:
        if not runs:
            raise InputError(f"the demand {OWN} is that of a run, and none is named")
        for run in () if trust_code else runs:
            refuse_code(run.folder, run.config().env.demand)
        return [run.config().env.demand for run in runs]

    return replace_own(demands, own)


def _on_sumo(conditions: Conditions) -> bool:
    return split("backend", conditions.backend)[0] == "sumo"


def gather(
    runs: list[Run], controllers: Specs, conditions: Conditions, trust_code: bool
) -> dict[str, Controller | str]:
    """The runs' agents, named after their folders, and then the other controllers."""
    others = {name: make_controller(spec) for name, spec in labelled("controller", controllers).items()}
    for name, controller in others.items():
        if isinstance(controller, SumoProgram) and not _on_sumo(conditions):
            raise InputError(f"{name} is one of SUMO's own programs: it needs --backend sumo")
    agents: dict[str, Controller | str] = {}
    for run in runs:
        from crosslight.experiments.weights import load_agent  # baselines alone need no torch

        if run.name in agents or run.name in others or run.name == REFERENCE:
            raise InputError(f"two controllers would both be called {run.name!r}: rename the folder {run.folder}")
        agents[run.name] = load_agent(run.folder, conditions.junction, trust_code=trust_code)
    return agents | others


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
        controllers = (*SUMO_PROGRAMS, *CONTROLLERS) if _on_sumo(shared) else CONTROLLERS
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
