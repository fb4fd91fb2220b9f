"""The agent on validation episodes, beside the baselines."""

from dataclasses import replace
from typing import Any

from crosslight.agents import Controller
from crosslight.errors import InputError
from crosslight.experiments.comparison import Comparison, make_controller, make_demands
from crosslight.experiments.config import Config, films
from crosslight.experiments.labels import REFERENCE, label
from crosslight.experiments.rollout import Conditions
from crosslight.experiments.seeds import Purpose, seeds_for
from crosslight.experiments.statistics import Values, score
from crosslight.experiments.trainer import in_hours, training_demand
from crosslight.generators import SUITE, Fleet
from crosslight.plugins import split

HOURS = 6  # at random, in the place of one episode of a long demand
BESIDE = ("fixed", "max-pressure", REFERENCE)

Row = dict[str, float]  # steps, seconds, score, and the delay on each demand


class Validation:
    """Checks its settings when built, and tunes and plays the baselines when first used."""

    def __init__(self, config: Config) -> None:
        env, settings = config.env, config.validation
        if settings.count and films(env.backend, env.observation):
            raise InputError(
                "validation plays in the emulator, whose pictures are not this backend's: set validation.count to 0"
            )
        name, given = split("demand", env.demand)
        general, fleet = name == "mixed", {key: given[key] for key in Fleet.SETTINGS if key in given}
        usual: dict[str, Any] = {each: {"name": each, **fleet} for each in SUITE}
        episodes = settings.episodes
        if not general and not settings.demands:
            usual = {label(name): in_hours(whole := training_demand(config), env.episode_seconds)}
            episodes *= 1 if usual[label(name)] is whole else HOURS
        demands = make_demands(settings.demands or usual)
        conditions = replace(
            Conditions.like(env), episode_seconds=None if general or settings.demands else env.episode_seconds
        )
        seeds = seeds_for(Purpose.VALIDATION, config.seed, episodes)
        self._comparison = Comparison(conditions, demands, seeds, config.seed)
        self._comparison.check()
        self._baselines: dict[str, Values] = {}

    def _delays(self, controller: Controller | str) -> Values:
        return self._comparison.play(self._comparison.prepare(controller))["delay_mean"].mean(axis=1)

    def __call__(self, agent: Controller) -> dict[str, Row]:
        """The score and delays of the agent and of each baseline."""
        self._baselines = self._baselines or {name: self._delays(make_controller(name)) for name in BESIDE}
        return {
            name: {"score": float(score(delays, self._baselines[REFERENCE]))}
            | {f"delay/{demand}": float(delay) for demand, delay in zip(self._comparison.demands, delays, strict=True)}
            for name, delays in ({"agent": self._delays(agent)} | self._baselines).items()
        }
