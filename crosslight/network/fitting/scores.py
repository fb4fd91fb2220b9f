"""One-step forecasts on the held-out days, beside simple ones."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import ndimage, signal

from crosslight.detectors.imputation.nearest import mean, profile
from crosslight.detectors.table import Cube
from crosslight.network.fitting.forecaster import Forecaster, previous
from crosslight.network.fitting.observations import CONGESTION, Observations
from crosslight.network.parameters import DAYS, Parameters
from crosslight.network.simulation import simulate
from crosslight.units import DAY, HOUR

CALIBRATED, WITHOUT_FLOW = "calibrated forecast", "the same without flow between roads"
PERSISTENCE, MEAN = "persistence", "time-of-day mean"
PRIOR_DAYS = 2  # the weight of a road's smoothed profile, beside the days that have a slot
MEMORIES = (HOUR, DAY)  # over which a road's departures from its profile fade
MOST_CELLS = 2_000_000  # roads × slots of the training days on which the carry-over is fitted


def road_profiles(seen: Observations, values: Cube) -> Cube:
    """[road, kind of day, slot]: the training days' mean, which leans on nearby slots where days are few."""
    profiles = []
    for kind in range(len(DAYS)):
        days = values[:, seen.of_kind(kind)]
        days = np.where(np.isnan(days).all(axis=(1, 2), keepdims=True), profile(values[:, : seen.training]), days)
        smooth = ndimage.gaussian_filter1d(profile(days), HOUR / 3 / seen.interval, mode="wrap")
        totals, counts = np.nansum(days, axis=1, keepdims=True), (~np.isnan(days)).sum(axis=1, keepdims=True)
        profiles.append((totals + PRIOR_DAYS * smooth) / (counts + PRIOR_DAYS))
    return np.concatenate(profiles, axis=1)


def corrected(forecaster: Forecaster, fitted: Parameters) -> Parameters:
    """With what it takes for the model's day to give each observed road its usual congestion and counts."""
    seen = forecaster.seen
    offsets = np.zeros((len(forecaster.network), len(DAYS), seen.slots), np.float32)
    gains, usual = offsets + 1, {name: road_profiles(seen, each.values) for name, each in seen.series.items()}
    for kind in forecaster.kinds:
        day = simulate(forecaster.network, fitted, day=DAYS[kind], minutes=seen.interval / 60, progress_bar=False)
        for name, (roads, values) in seen.series.items():
            measured = ~np.isnan(values[:, seen.of_kind(kind)]).all(axis=1)  # at other times, the model stands
            if name == CONGESTION:
                gaps = (usual[name][:, kind] - day.congestion[:, roads].T) * measured
                offsets[roads, kind] = gaps * forecaster.network.storage[roads, None]
            else:
                gains[roads, kind] = np.where(measured, usual[name][:, kind] / np.maximum(day.flow[:, roads].T, 1), 1)
    return replace(fitted, offsets=offsets, gains=gains)


def _departures(seen: Observations, departures: Cube) -> list[Cube]:
    """A road's latest departure from its profile, and fading means of the earlier ones."""
    latest = previous(seen, departures).reshape(len(departures), -1)
    known, latest = ~np.isnan(latest), np.nan_to_num(latest)
    fading = [([1], [1, -np.exp(-seen.interval / memory)]) for memory in MEMORIES]
    means = [signal.lfilter(*terms, latest) / (signal.lfilter(*terms, known) + 1) for terms in fading]
    return [each.reshape(departures.shape) for each in (latest, *means)]


def _regression(inputs: list[Cube], target: Cube, training: Any) -> Cube:
    stacked = np.stack(inputs, axis=-1)
    known = training[:, None] & ~np.isnan(target)
    return stacked @ np.linalg.lstsq(stacked[known], target[known], rcond=1e-6)[0]


def _forecasts(seen: Observations, values: Cube, days: Any, modelled: Cube, usually: Cube) -> dict[str, Cube]:
    """On these days. The model's part is how far its forecast departs from the one for a usual day."""
    usual, training = road_profiles(seen, values)[:, seen.kinds], days < seen.training
    own, target = [each[:, days] for each in _departures(seen, values - usual)], (values - usual)[:, days]
    through_flow = modelled - usually[:, seen.kinds[days]]
    overall = mean(values[:, : seen.training], 1)
    overall = np.broadcast_to(np.where(np.isnan(overall), profile(values[:, : seen.training]), overall), values.shape)[
        :, days
    ]
    earlier = previous(seen, values)[:, days]
    return {
        CALIBRATED: (usual[:, days] + _regression([*own, through_flow], target, training)).clip(0),
        WITHOUT_FLOW: (usual[:, days] + _regression(own, target, training)).clip(0),
        "fitted flow model alone": modelled,
        PERSISTENCE: earlier,
        MEAN: overall,
    }


def scores(forecaster: Forecaster, start: Parameters, fitted: Parameters) -> pd.DataFrame:
    """RMSE by forecast and measure, over the readings that follow another. Without held-out days, on the others."""
    seen, model = forecaster.seen, forecaster.tensors(fitted)
    held_out = np.arange(seen.training, len(seen.days))
    recent = np.arange(seen.training)[-max(MOST_CELLS // (seen.slots * len(forecaster.network)), 1) :]
    days, scored = np.r_[recent, held_out], held_out if len(held_out) else recent
    usually, modelled = forecaster.usual_days(model), forecaster.on_days(model, days)
    forecaster.usual_days(forecaster.tensors(start))
    untrained, errors = forecaster.on_days(forecaster.tensors(start), scored), {}
    for name, (_, values) in seen.series.items():
        found = {
            label: each[:, -len(scored) :]
            for label, each in _forecasts(seen, values, days, modelled[name], usually[name]).items()
        }
        found["untrained model"] = untrained[name]
        truth = np.where(np.isnan(found[PERSISTENCE]), np.nan, values[:, scored])
        errors[name] = {
            label: float(np.sqrt(mean((each - truth) ** 2, (0, 1, 2)).item())) for label, each in found.items()
        }
    return pd.DataFrame(errors).rename_axis("forecast")


def findings(errors: pd.DataFrame) -> list[str]:
    lines = []
    for name, error in errors.items():
        simple = error[[PERSISTENCE, MEAN]].min()
        gain, through_flow = simple - error[CALIBRATED], error[WITHOUT_FLOW] - error[CALIBRATED]
        text = (
            f"{str(name).capitalize()}: RMSE {error[CALIBRATED]:.4g}, against {simple:.4g} "
            "for the better of persistence and the time-of-day mean."
        )
        lines.append(f"{text} Flow between roads gives {through_flow / gain:.1%} of that gain." if gain > 0 else text)
    return lines
