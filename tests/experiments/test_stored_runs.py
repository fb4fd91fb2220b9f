"""Runs as earlier releases stored them. Never write these archives again: add one for each new format."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from crosslight.experiments.run import Run
from crosslight.experiments.training import train
from crosslight.experiments.weights import load_agent, trained_steps


def test_an_interrupted_run_of_format_1_loads_and_resumes(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format-1-run.zip"), tmp_path)
    run = Run(tmp_path)
    values = load_agent(tmp_path).q_values(np.array([[0, 1, 2, 3, 1]], np.float32))
    assert values[0] == pytest.approx([-261.63107, -259.00085, -286.53455], rel=1e-4)
    first_score = run.curve()["score"][0]
    train(run.config(), tmp_path, resume=True, progress_bar=False)
    assert trained_steps(run) == 600
    assert run.curve()["steps"].tolist() == [300, 600]
    assert run.curve()["score"][0] == first_score
