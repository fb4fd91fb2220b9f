from pathlib import Path

import pytest

from crosslight.errors import InputError
from crosslight.experiments.config import load_config
from crosslight.experiments.evaluation import evaluate
from crosslight.experiments.run import find_run
from crosslight.experiments.training import train
from tests.helpers import TINY_RUN

NAMES = ("counts", "lanes", "camera")


@pytest.mark.parametrize("name", NAMES)
def test_each_is_what_its_config_describes(name):
    assert find_run(f"pretrained:{name}").config() == load_config(Path(__file__).parents[2] / f"configs/{name}.yaml")


def test_they_beat_actuated_control():
    results = evaluate(
        [f"pretrained:{name}" for name in NAMES], ["actuated"], ["uniform"], episodes=8, progress_bar=False
    )
    assert all(results.score(f"pretrained-{name}").high < 1 for name in NAMES)


def test_a_run_can_start_from_one_and_an_unknown_name_is_refused(tmp_path):
    config = load_config(None, [*TINY_RUN, "training.start_from=pretrained:counts", "agent.learning_rate=1e-6"])
    run = train(config, tmp_path / "warm", progress_bar=False)
    assert evaluate(run.folder, ["actuated"], ["uniform"], episodes=4, progress_bar=False).score("warm").value < 1
    with pytest.raises(InputError, match="unknown pretrained agent"):
        find_run("pretrained:lane")
