import numpy as np

from crosslight.generators import VehicleList
from crosslight.junction.moment import GREEN, RED, YELLOW
from tests.helpers import LOPSIDED, hold, started


def lights_under(batch, actions):
    shown = []
    for action in actions:
        hold(batch, action, 1)
        shown.append(batch.traffic.lights[0])
    return np.transpose(shown).tolist()


def test_a_change_waits_for_minimum_green_and_then_clears():
    north, east, _, _ = lights_under(started(demand="no-traffic", decision_interval=1), [1] * 12)
    assert north == [GREEN] * 5 + [YELLOW] * 3 + [RED] * 4
    assert east == [RED] * 10 + [GREEN] * 2


def test_a_movement_that_stays_green_gets_no_yellow():
    north, _, south, _ = lights_under(started(junction=LOPSIDED, demand="no-traffic", decision_interval=1), [4] * 14)
    assert north == [GREEN] * 14
    assert south == [RED] * 12 + [GREEN] * 2


def test_green_rests_while_nobody_waits():
    batch = started(demand=VehicleList([0, 400], "north"), decision_interval=1)
    assert set(lights_under(batch, [0] * 400)[0]) == {GREEN}


def test_the_mask_allows_exactly_the_actions_that_take_effect():
    batch, rng = started(50, demand="no-traffic", decision_interval=3), np.random.default_rng(0)
    for _ in range(40):
        actions, mask = rng.integers(2, size=50), batch.traffic.action_mask
        batch.advance(actions)
        assert np.array_equal(batch.traffic.phase == actions, mask[np.arange(50), actions])
