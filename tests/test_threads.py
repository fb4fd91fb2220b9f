import numpy as np
import threadpoolctl
import torch

from crosslight.detectors import imputation
from crosslight.experiments.evaluation import evaluate
from crosslight.experiments.weights import load_agent
from crosslight.threads import torch_threads


def test_an_agent_decides_on_one_thread_and_leaves_the_users_setting():
    agent, seen = load_agent("pretrained:counts"), set()
    agent.network.register_forward_hook(lambda *_: seen.add(torch.get_num_threads()))
    with torch_threads(2):
        evaluate(controllers={"agent": agent}, demands=["light"], episodes=1, episode_seconds=60, progress_bar=False)
        assert (seen, torch.get_num_threads()) == ({1}, 2)


def test_imputation_runs_on_one_thread_and_leaves_the_users_setting(monkeypatch):
    def most_threads():
        return max(pool["num_threads"] for pool in threadpoolctl.threadpool_info())

    monkeypatch.setitem(imputation.METHODS, "count", lambda cube: np.full(cube.shape, most_threads()))
    with threadpoolctl.threadpool_limits(2):
        assert imputation.fill([[[5, np.nan]]], "count").tolist() == [[[5, 1]]]
        assert most_threads() == 2
