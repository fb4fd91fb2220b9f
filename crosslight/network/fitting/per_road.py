"""Fits how much each road draws traffic, and how many trips start on it in each hour, by Adam."""

import math
from dataclasses import replace

import numpy as np
import torch

from crosslight.network.fitting.forecaster import Forecaster
from crosslight.network.parameters import Parameters

LEARNING_RATE = 0.08
MOMENTS = 24  # in a step, at most
PULL = 2e-3  # towards no change, beside an error that is 1 for predicting nothing; it settles what the data leave open


def fit_per_road(forecaster: Forecaster, start: Parameters, steps: int) -> Parameters:
    first, count = forecaster.tensors(start), len(start.pull)
    pull, level, hours = logs = [
        torch.zeros(shape, requires_grad=True) for shape in (count, (count, 1, 1), start.local.shape)
    ]
    optimiser = torch.optim.Adam(logs, betas=(0.8, 0.98), eps=1e-12)
    stretches = min(forecaster.batch, MOMENTS, len(forecaster.moments))
    for step in forecaster.bar(range(steps), "fitting each road"):
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * (1 + math.cos(math.pi * step / steps)) / 2
        moments = np.array([forecaster.rng.choice(each) for each in np.array_split(forecaster.moments, stretches)])
        model = first._replace(pull=first.pull * pull.exp(), local=first.local * (level + hours).exp())
        unevenness = (hours.square() / 4 + (hours - hours.roll(1, 2)).square()).mean(dim=(1, 2))
        penalty = PULL * (pull.square().sum() + level.square().sum() / 4 + unevenness.sum())
        optimiser.zero_grad()
        (forecaster.errors(model, moments, keep=True).square().sum() / len(moments) + penalty).backward()
        optimiser.step()
    return replace(
        start, pull=start.pull * pull.detach().exp().numpy(), local=start.local * (level + hours).detach().exp().numpy()
    )
