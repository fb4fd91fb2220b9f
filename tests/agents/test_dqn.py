import numpy as np
import pytest
import torch
from gymnasium import spaces

from crosslight.agents.dqn import Agent, Learner, squash, target_interval, td_targets, unsquash
from crosslight.agents.networks import Duelling, choose_device, make_network
from crosslight.agents.replay import Sample
from crosslight.agents.settings import DqnSettings
from crosslight.errors import InputError

SPACE = spaces.Box(0, 1, (5,))


def test_the_counts_network_is_5_120_84():
    shapes = [tuple(weight.shape) for weight in make_network("mlp", SPACE, 2, duelling=False).parameters()]
    assert shapes == [(120, 5), (120,), (84, 120), (84,), (2, 84), (2,)]


def test_duelling_adds_the_value_to_centred_advantages():
    assert Duelling(torch.nn.Identity(), 2)(torch.tensor([[10.0, 1, 5]])).tolist() == [[8, 12]]


def test_squashing_is_undone():
    values = torch.tensor([-99.0, -3, 0, 8])
    assert squash(values).tolist() == [-9, -1, 0, 2]
    assert unsquash(squash(values)).tolist() == values.tolist()


def test_targets_take_the_choosers_allowed_pick_at_the_judges_value():
    chooser, judge = torch.tensor([[0.0, 1], [0, 1]]), squash(torch.tensor([[-8.0, -24], [-8, -24]]))
    targets = td_targets(torch.tensor([-3.0, -4]), torch.tensor(0.5), chooser, judge, torch.tensor([[1, 1], [1, 0]]))
    assert unsquash(targets).tolist() == [-3 - 12, -4 - 4]


@pytest.mark.parametrize(("double", "duelling", "gap"), [(True, True, 0), (False, False, 0), (True, True, 0.5)])
def test_the_learner_finds_the_values_of_a_one_state_problem(double, duelling, gap):
    """Phase 0 pays -10 and phase 1 pays -2, for ever, at gamma 0.5: the values are -12 and -4.

    An action gap of a half doubles their distance on the network's own scale.
    """
    torch.manual_seed(0)
    settings = DqnSettings(double=double, action_gap=gap, target_interval=20, averaging=0.5)
    learner = Learner(make_network("mlp", SPACE, 2, duelling), settings, torch.device("cpu"))
    state = np.ones((2, 5), "f4")
    sample = Sample(state, np.arange(2), np.array([-10, -2], "f4"), np.full(2, 0.5, "f4"), state, np.ones((2, 2), "i1"))
    for _ in range(400):
        learner.update(sample, 1e-3)
    worse, best = squash(torch.tensor([-12.0, -4]) * settings.reward_scale)
    expected = unsquash(torch.stack([best + (worse - best) / (1 - gap), best])) / settings.reward_scale
    values = Agent(learner.average, "counts", 2, settings.reward_scale).q_values(state)[0]
    assert values == pytest.approx(expected.numpy(), abs=0.1)


def test_a_network_of_the_wrong_shape_is_refused():
    with pytest.raises(InputError, match=r"shape \(2, 3\)"):
        make_network(lambda space, outputs: torch.nn.Linear(5, 2), SPACE, 2, duelling=True)


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without CUDA")
def test_auto_falls_back_to_the_cpu_and_cuda_does_not():
    assert choose_device("auto").type == "cpu"
    with pytest.raises(InputError, match="no CUDA device"):
        choose_device("cuda")


def test_target_copies_grow_rarer_up_to_the_setting():
    copies = [count for count in range(1, 5000) if count % target_interval(count, 200) == 0]
    assert copies[:3] == [8, 16, 24]
    assert [count for count in copies if count > 2000] == list(range(2200, 5000, 200))
    assert target_interval(1, 3) == 3
