"""From runs and names to who plays, on what, and under which conditions."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from crosslight.agents import Controller
from crosslight.agents.baselines import SumoProgram
from crosslight.errors import InputError
from crosslight.experiments.comparison import make_controller
from crosslight.experiments.labels import REFERENCE, labelled
from crosslight.experiments.rollout import FROM_RUNS, Conditions
from crosslight.experiments.run import Run, refuse_code
from crosslight.plugins import split, with_settings

OWN = "own"

Specs = Mapping[str, Any] | Iterable[Any]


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


def on_sumo(conditions: Conditions) -> bool:
    return split("backend", conditions.backend)[0] == "sumo"


def gather(
    runs: list[Run], controllers: Specs, conditions: Conditions, trust_code: bool
) -> dict[str, Controller | str]:
    """The runs' agents, named after their folders, and then the other controllers."""
    others = {name: make_controller(spec) for name, spec in labelled("controller", controllers).items()}
    for name, controller in others.items():
        if isinstance(controller, SumoProgram) and not on_sumo(conditions):
            raise InputError(f"{name} is one of SUMO's own programs: it needs --backend sumo")
    agents: dict[str, Controller | str] = {}
    for run in runs:
        from crosslight.experiments.weights import load_agent  # baselines alone need no torch

        if run.name in agents or run.name in others or run.name == REFERENCE:
            raise InputError(f"two controllers would both be called {run.name!r}: rename the folder {run.folder}")
        agents[run.name] = load_agent(run.folder, conditions.junction, trust_code=trust_code)
    return agents | others
