from dataclasses import replace

import pytest
import torch

from crosslight.agents.networks import make_network
from crosslight.errors import InputError
from crosslight.junction import make_junction
from tests.helpers import started


def network_on(duelling=True, **settings):
    torch.manual_seed(0)
    batch = started(**settings)
    return make_network("lane-sets", batch.observation_space, int(batch.action_space.n), duelling, batch), batch


def test_turning_the_crossroads_turns_the_values():
    network, _ = network_on(observation="lanes")
    lanes, phase, timers = torch.rand(6, 4, 30), torch.eye(2).repeat(3, 1), torch.rand(6, 2)
    values = network(torch.cat([lanes.flatten(1), phase, timers], 1))
    turned = network(torch.cat([lanes.roll(1, 1).flatten(1), phase.flip(1), timers], 1))
    assert torch.allclose(values, turned.flip(1), atol=1e-6)
    assert not torch.allclose(values, network(torch.cat([lanes.roll(1, 1).flatten(1), phase, timers], 1)), atol=1e-3)


@pytest.mark.parametrize("duelling", [True, False])
@pytest.mark.parametrize("junction", ["tee", "permissive", "protected-8"])
def test_every_phase_of_any_junction_gets_a_value_of_its_own(junction, duelling):
    network, batch = network_on(duelling, junction=junction, observation={"name": "lanes", "cells": 6, "waits": True})
    values = network(torch.rand(5, *batch.observation_space.shape))
    assert [len(row.unique()) for row in values] == [batch.action_space.n] * 5


def test_it_needs_the_observation_lanes():
    with pytest.raises(InputError, match="needs the observation lanes"):
        network_on(observation="counts")


def test_phases_that_serve_the_same_lanes_get_values_of_their_own():
    junction = make_junction("tee")
    twice = replace(junction, phases=(*junction.phases, junction.phases[0]))
    network, batch = network_on(junction=twice, observation="lanes")
    assert all(
        len(row.unique()) == len(twice.phases) for row in network(torch.rand(20, *batch.observation_space.shape))
    )
