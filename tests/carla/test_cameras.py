import numpy as np
import pytest

from crosslight.agents.baselines import Fixed
from crosslight.envs.camera import CAMERAS
from crosslight.errors import InputError
from crosslight.generators import VehicleList
from tests.carla.standin.camera import GROUND, PAINT
from tests.helpers import HIGH_STREET, ISOLATED, finish, hold, started

pytestmark = ISOLATED


def painted(picture):
    return (picture == np.array(PAINT)[:, None, None]).all(axis=0)


def centre(weights):
    return np.array([np.average(axis, weights=weights) for axis in np.indices(weights.shape)])


@pytest.mark.parametrize(("approach", "camera"), [("north", 0), ("west", 0), ("east", 1), ("south", 1)])
def test_a_moving_vehicle_is_where_the_emulators_camera_would_draw_it(start, approach, camera):
    """A tick's lag would be 0.7 m, which is two pixels."""
    batch = start(
        junction=HIGH_STREET,
        observation={"name": "camera", "size": 512},
        demand=VehicleList([0], approach),
        episode_seconds=60,
        decision_interval=1,
    )
    while not 0 < batch.traffic.nearest().min() < 65:
        hold(batch, 0, 1)
    real = batch.observe(batch.traffic)
    batch.traffic.filming = []
    drawn = batch.observe(batch.traffic)
    picture, other = real[CAMERAS[camera]][0], real[CAMERAS[1 - camera]][0]
    assert tuple(picture[:, 0, 0]) == GROUND and not painted(other).any()
    shift = centre(painted(picture)) - centre(drawn[CAMERAS[camera]][0, 0])
    assert np.abs(shift).max() * 160 / 512 < 3.8  # CARLA's lights stop vehicles 3 m before the box
    assert np.abs(shift).min() < 1.5


def test_a_whole_episode_with_pictures_of_the_larger_default_size(start):
    batch = start(observation={"name": "camera", "frames": 2}, demand="heavy", episode_seconds=20, drain_seconds=90)
    hold(batch, 0, 6)
    observation = batch.observe(batch.traffic)
    assert observation["camera_1"].shape == (1, 6, 176, 176)
    assert {name: part[0] for name, part in observation.items()} in batch.observation_space
    assert painted(observation["camera_1"][0, 3:]).any()
    assert finish(batch, Fixed(10))["unfinished"] == 0
    assert not painted(batch.observe(batch.traffic)["camera_2"][0, 3:]).any()
    assert started(observation="camera").observation_space["camera_1"].shape == (3, 44, 44)


def test_a_late_frame_is_waited_for(start, server):
    pictures = []
    for delay in (0, 0.03):
        batch = start(observation="camera", demand=VehicleList([0], "north"), episode_seconds=60)
        hold(batch, 0, 3)
        server.picture_delay = delay
        hold(batch, 0, 1)
        pictures.append(batch.observe(batch.traffic)["camera_1"][0])
        batch.close()
    assert painted(pictures[0]).any() and np.array_equal(*pictures)


def test_the_cameras_faults_apply_to_carlas_pictures(start):
    batch = start(observation={"name": "camera", "noise": 5, "brightness": 0.5}, demand="no-traffic")
    picture = batch.observe(batch.traffic)["camera_1"][0]
    gains = picture.mean(axis=(1, 2)) / GROUND
    assert gains == pytest.approx([gains[0]] * 3, abs=0.02) and 0.03 < abs(gains[0] - 1) < 0.5
    assert picture[2].std() == pytest.approx(5, abs=0.2)


def test_cameras_are_refused_with_rendering_off(start, server):
    with pytest.raises(InputError, match="cameras need rendering"):
        start({"rendering": False}, observation="camera")
    server.world.settings["no_rendering_mode"] = True
    with pytest.raises(InputError, match=f"127.0.0.1:{server.port} has rendering off"):
        start(observation="camera")
    batch = start({"rendering": True}, observation="camera")
    assert tuple(batch.observe(batch.traffic)["camera_2"][0, :, 0, 0]) == GROUND
    batch.close()
    assert server.world.settings["no_rendering_mode"]
