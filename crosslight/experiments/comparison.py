"""Plays controllers on the same episodes of several demands."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any

from crosslight import plugins
from crosslight.agents import Controller, Policy
from crosslight.agents.baselines import BASELINES, SUMO_PROGRAMS
from crosslight.errors import InputError, unknown
from crosslight.experiments import foresight
from crosslight.experiments.labels import FORESIGHT, labelled
from crosslight.experiments.recording import Recording
from crosslight.experiments.rollout import Conditions, Metrics, Progress, play
from crosslight.experiments.tuning import TUNED, per_episode, tune
from crosslight.generators import Demand, make_demand
from crosslight.junction import make_junction

CONTROLLERS = (*BASELINES, *TUNED)
BUILT_IN = (*CONTROLLERS, *SUMO_PROGRAMS, FORESIGHT)


def make_demands(specs: Mapping[str, Any] | Iterable[Any]) -> dict[str, Demand]:
    demands = {name: make_demand(spec) for name, spec in labelled("demand", specs).items()}
    if not demands:
        raise InputError("name at least one demand")
    return demands


def held_out_demands(specs: Mapping[str, Any] | Iterable[Any]) -> dict[str, Demand]:
    return {name: demand.held_out() for name, demand in make_demands(specs).items()}


def make_controller(spec: Any) -> Controller | str:
    """A controller, or the name of a baseline that has yet to be tuned or planned."""
    if isinstance(spec, str) and not plugins.is_reference(spec):
        if spec not in BUILT_IN:
            raise unknown("controller", spec, BUILT_IN)
        if spec in (*TUNED, FORESIGHT):
            return spec
    controller = plugins.build("controller", spec, BASELINES | SUMO_PROGRAMS)
    if isinstance(controller, Controller):
        return controller
    if not callable(controller):
        raise InputError(f"a controller is a name, a function or a Controller, not {spec!r}")
    return Policy(controller)


class Comparison:
    def __init__(self, conditions: Conditions, demands: dict[str, Demand], seeds: list[int], tuning_seed: int) -> None:
        self.junction, self.seeds, self.tuning_seed = make_junction(conditions.junction), seeds, tuning_seed
        self.conditions = replace(conditions, junction=self.junction)
        self.demands = {name: demand.on(self.junction) for name, demand in demands.items()}
        self.tuned: dict[str, dict[str, str]] = {}  # baseline → demand → the settings found

    def _episodes(self) -> tuple[list[Demand], list[int]]:
        return [demand for demand in self.demands.values() for _ in self.seeds], self.seeds * len(self.demands)

    def check(self) -> None:
        """Fail now on bad conditions, or on a demand that does not suit them."""
        with closing(
            replace(self.conditions, backend="emulator").batch(Controller(), [*self.demands.values()])
        ) as batch:
            batch.reset([0] * batch.num_envs)
        with closing(self.conditions.batch(Controller(), [*self.demands.values()][:1])) as batch:
            batch.engine.probe()

    def prepare(
        self, controller: Controller | str, progress: Progress = lambda _: None
    ) -> Callable[[slice], Controller]:
        """The controller for any stretch of the episodes, after tuning if it needs that."""
        if isinstance(controller, Controller):
            return lambda _: controller
        if controller == FORESIGHT:
            plans, _ = foresight.search(self.conditions, *self._episodes(), progress)
            return foresight.per_episode(plans, self.conditions.decision_interval)
        search = TUNED[controller]
        points = tune(search, self.conditions, list(self.demands.values()), self.tuning_seed, progress)
        self.tuned[controller] = dict(zip(self.demands, map(search.describe, points), strict=True))
        return per_episode(search, points, len(self.seeds))

    def play(self, controllers: Callable[[slice], Controller], progress: Progress = lambda _: None) -> Metrics:
        """Each metric as [demand, episode]."""
        metrics = play(controllers, self.conditions, *self._episodes(), percentiles=True, progress=progress)
        return {name: values.reshape(len(self.demands), -1) for name, values in metrics.items()}

    def record(self, name: str, controllers: Callable[[slice], Controller], demand: int = 0) -> Recording:
        """The first episode of demand number `demand`."""
        first = demand * len(self.seeds)
        controller, played = controllers(slice(first, first + 1)), list(self.demands.values())[demand]
        return Recording(name, controller, self.conditions, played, self.seeds[0])
