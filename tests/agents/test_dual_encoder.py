import numpy as np
import pytest
import torch
from torch import nn

from crosslight.agents.networks import make_network
from crosslight.envs.nested import apply
from crosslight.errors import InputError
from tests.helpers import hold, started


def seen(**camera):
    batch = started(9, demand="mixed", observation={"name": "camera", **camera})
    hold(batch, 1, 30)
    return batch.observation_space, apply(torch.as_tensor, batch.observe(batch.traffic))


def described(network, observation):
    """The network as its description has it, from torch's stock layers and the same weights."""
    code = 0
    for name, encoder in network.encoders.items():
        stages = [encoder.first, nn.ReLU(), nn.MaxPool2d(3), encoder.second, nn.ReLU(), nn.MaxPool2d(3), encoder.third]
        code = code + nn.Sequential(*stages, nn.AdaptiveAvgPool2d(2), nn.Flatten())(observation[name] / 255)
    return network.decoder(torch.cat([code, observation["signal"]], dim=1))


def test_the_layers_have_the_described_sizes_and_the_encoders_share_no_weights():
    network = make_network("dual-encoder", seen()[0], 2, duelling=False)
    shapes = [tuple(weight.shape) for weight in network.parameters() if weight.ndim > 1]
    assert shapes == [(16, 3, 3, 3), (64, 16, 3, 3), (8, 64, 3, 3)] * 2 + [(66, 33), (264, 66), (2, 264)]


@pytest.mark.parametrize(
    "camera", [{}, {"size": 97, "frames": 2, "field_of_view": 100}, {"noise": 9}, {"dropped_frames": 1}], ids=str
)
def test_values_and_gradients_are_those_of_the_plain_layers(camera):
    torch.manual_seed(0)
    space, observation = seen(**camera)
    network = make_network("dual-encoder", space, 2, duelling=False)
    weighting, results = torch.randn(9, 2), []
    for values in (network(observation), described(network, observation)):
        results.append([values, *torch.autograd.grad((values * weighting).sum(), list(network.parameters()))])
    for ours, plain in zip(*results, strict=True):
        assert (ours - plain).abs().max() <= 1e-3 * plain.abs().max() + 1e-9


def test_threads_change_no_gradient():
    space, observation = seen()
    encoder, gradients = make_network("dual-encoder", space, 2, duelling=False).encoders["camera_1"], []
    for threads in (2, 1):
        torch.set_num_threads(threads)
        gradients.append(torch.autograd.grad(encoder(observation["camera_1"]).sum(), encoder.first.weight)[0].numpy())
    assert np.allclose(*gradients, rtol=1e-5, atol=1e-8)


def test_what_the_networks_cannot_take_is_refused():
    with pytest.raises(InputError, match=r"43×43 pixels.*at least 64"):
        make_network("dual-encoder", seen(size=63)[0], 2, duelling=False)
    with pytest.raises(InputError, match="use dual-encoder"):
        make_network("mlp", seen()[0], 2, duelling=False)
    with pytest.raises(InputError, match="needs the observation camera"):
        make_network("dual-encoder", started().observation_space, 2, duelling=False)
