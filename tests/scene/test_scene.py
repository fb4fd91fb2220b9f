import gymnasium as gym
import numpy as np
import pygame
import pytest

from crosslight import ENV_ID
from crosslight.junction import CROSS
from crosslight.junction.moment import CAR, GREEN, RED, Moment
from crosslight.scene.cars import WAIT_COLOURS
from crosslight.scene.scene import LAMPS, Scene, pixels

SCENE = Scene(CROSS, (800, 800), span=100)  # 8 pixels a metre


def drawn(cars=(), lights=(RED,) * 4, backlog=(0,) * 4, progress=1):
    surface = pygame.Surface((800, 800))
    SCENE.draw(surface, Moment(np.array(list(cars), CAR), np.array(lights), np.array(backlog)), progress)
    return pixels(surface).astype(int)


def changed(picture):
    """The box, in metres (left, right, top, bottom), of what differs from the empty junction."""
    rows, columns = np.nonzero(np.abs(picture - drawn()).max(axis=2) > 30)
    return (np.array([columns.min(), columns.max() + 1, rows.min(), rows.max() + 1]) - 400) / 8


def test_cars_point_along_their_lane_and_glide_through_the_second():
    from_west = (0, 3, 0, 130, 10, 5, 0)
    assert changed(drawn([from_west])) == pytest.approx([-32.2, -27.2, 0.7, 2.5], abs=0.2)
    assert changed(drawn([from_west], progress=0.25))[0] == pytest.approx(-32.2 - 7.5, abs=0.2)
    assert changed(drawn([(0, 0, 0, 130, 0, 5, 0)])) == pytest.approx([-2.5, -0.7, -32.2, -27.2], abs=0.2)


@pytest.mark.parametrize(("wait", "colour"), [(0, WAIT_COLOURS[0]), (500, WAIT_COLOURS[-1])])
def test_cars_are_coloured_by_their_wait(wait, colour):
    assert drawn([(0, 3, 0, 130, 0, 5, wait)])[400 + 13, 400 - 8 * 30] == pytest.approx(colour, abs=4)


def test_a_light_and_a_backlog_show_on_their_own_arm():
    green = drawn(lights=[RED, GREEN, RED, RED])
    left, _, _, bottom = changed(green)
    assert left > 6 and bottom <= 0
    assert (np.abs(green - LAMPS[GREEN]).max(axis=2) < 10).sum() > 100
    assert changed(drawn(backlog=[0, 0, 7, 0]))[2] > 40


def test_the_envs_render_their_junctions():
    env, envs = gym.make(ENV_ID, render_mode="rgb_array"), gym.make_vec(ENV_ID, 2, render_mode="rgb_array")
    env.reset(seed=1), envs.reset(seed=0)
    empty = env.render()
    for _ in range(20):
        env.step(1), envs.step([1, 1])
    assert (empty.shape, empty.dtype) == ((560, 560, 3), np.uint8)
    assert np.array_equal(env.render(), envs.render()[1])
    assert not np.array_equal(env.render(), empty)


def test_watching_changes_no_result():
    plain, watched = (
        gym.make(ENV_ID, render_mode=mode, episode_seconds=9, demand="oversaturated") for mode in (None, "human")
    )
    plain.reset(seed=0), watched.reset(seed=0)
    for _ in range(5):
        np.testing.assert_equal(plain.step(1), watched.step(1))
    watched.close(), watched.close()
