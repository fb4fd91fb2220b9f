import gymnasium as gym
import numpy as np
import pytest

from benchmarks.camera import canvas_cameras
from crosslight import ENV_ID
from crosslight.envs.camera import CAMERAS
from crosslight.errors import InputError
from crosslight.generators import VehicleList
from crosslight.junction import CROSS
from crosslight.sim.camera import PURPLE
from tests.helpers import HIGH_STREET, LOPSIDED, PERFECT, hold, started


def watching(num_envs=1, decisions=30, junction=CROSS, demand="heavy", **camera):
    batch = started(num_envs, junction=junction, demand=demand, observation={"name": "camera", **camera})
    hold(batch, 1, decisions)
    return batch, batch.observe(batch.traffic)


def test_the_space_is_two_crops_and_the_signal():
    batch, observation = watching()
    assert {name: (part.shape, part.dtype) for name, part in batch.observation_space.items()} == {
        "camera_1": ((3, 44, 44), np.uint8),
        "camera_2": ((3, 44, 44), np.uint8),
        "signal": ((1,), np.float32),
    }
    assert observation["signal"].tolist() == [[1]]
    assert (
        np.abs(observation["camera_1"][..., 20:, 20:] - observation["camera_2"][..., :24, :24].astype(int)).max() <= 1
    )
    assert watching(junction=LOPSIDED, decisions=5)[1]["signal"].tolist() == [[0, 1, 0, 0, 0, 0]]


@pytest.mark.parametrize(
    ("junction", "size", "field_of_view"),
    [(CROSS, 64, 160), (LOPSIDED, 96, 120), (HIGH_STREET, 64, 64)],
    ids=["cross", "lopsided", "turns"],
)
def test_it_agrees_with_the_pygame_scene_drawn_large_and_shrunk(junction, size, field_of_view):
    batch, _ = watching(3, 0, junction, size=size, field_of_view=field_of_view)
    canvas = canvas_cameras(junction, size, field_of_view, canvas=size * 25)
    for step in range(6):
        hold(batch, step % 2, 9)
        observation = batch.observe(batch.traffic)
        for env in range(3):
            for name, drawn in zip(CAMERAS, canvas(batch.traffic.moment(env)), strict=True):
                difference = np.abs(observation[name][env] - drawn.astype(int))
                assert difference.max() <= (12 if junction != HIGH_STREET else 40)  # the scene rounds place and heading
                assert difference.sum() < 0.05 * drawn.sum()


@pytest.mark.parametrize(
    ("approach", "camera", "x", "y"),
    [("north", 0, -1.6, -48.58), ("east", 1, 48.58, -1.6), ("south", 1, 1.6, 48.58), ("west", 0, -48.58, 1.6)],
)
def test_a_vehicle_shows_where_it_is_with_the_ink_of_its_area(approach, camera, x, y):
    """After eight seconds its middle is 157.2 - 8 × 13.89 + 2.5 m from the centre."""
    settings = {"observation": "camera", "decision_interval": 9, "episode_seconds": 99}
    batch = started(junction=PERFECT, demand=VehicleList([0], approach), **settings)
    hold(batch, 0, 1)
    observation = batch.observe(batch.traffic)
    picture = observation[CAMERAS[camera]][0]
    assert not observation[CAMERAS[1 - camera]].any()
    assert picture.sum(axis=(1, 2)) == pytest.approx(np.array(PURPLE) * 5 * 1.8 / 2.5**2, abs=3)
    places = (np.arange(44) + 0.5 + 20 * camera - 32) * 2.5
    middle = [np.average(places, weights=picture[2].sum(axis=axis)) for axis in (0, 1)]
    for found, true in zip(middle, (x, y), strict=True):  # across its lane it lies within one pixel
        assert found == pytest.approx(true, abs=0.15 if abs(true) > 2 else 1.25)


def test_a_movement_of_a_tenth_of_a_pixel_shows():
    batch, before = watching(demand=VehicleList([0, 99], "north"), decisions=15)
    batch.traffic.state.slots["position"][0, 0, 0, 0] -= 0.25
    assert np.abs(batch.observe(batch.traffic)["camera_1"] - before["camera_1"].astype(int)).max() > 10


def test_frames_are_stacked_oldest_first_and_start_afresh():
    single, stacked = (gym.make(ENV_ID, demand="heavy", observation={"name": "camera", "frames": n}) for n in (1, 3))
    for seed in (0, 1):
        history = [single.reset(seed=seed)[0]["camera_1"]] * 3
        assert not stacked.reset(seed=seed)[0]["camera_1"].any()
        for _ in range(12):
            history.append(single.step(0)[0]["camera_1"])
            assert np.array_equal(stacked.step(0)[0]["camera_1"], np.concatenate(history[-3:]))
        assert history[-1].any()


def test_the_options_have_their_stated_sizes():
    def pictures(**camera):
        return watching(300, **camera)[1]["camera_1"].astype(float)

    clean = pictures()
    error = (pictures(noise=8) - clean)[(clean > 40) & (clean < 200)]
    assert (error.mean(), error.std()) == pytest.approx((0, 8), abs=0.3)
    gains = pictures(brightness=0.3).sum(axis=(1, 2, 3)) / clean.sum(axis=(1, 2, 3))
    assert (gains.min(), gains.mean(), gains.max()) == pytest.approx((0.7, 1, 1.3), abs=0.03)
    dropped = pictures(dropped_frames=0.25)
    black = ~dropped.any(axis=(1, 2, 3))
    assert black.mean() == pytest.approx(0.25, abs=0.07)
    assert np.array_equal(dropped[~black], clean[~black])


def test_batch_size_and_threads_change_no_picture():
    settings = {"observation": {"name": "camera", "noise": 5, "brightness": 0.2}, "false_detections": 0.5}
    many, one = started(20, threads=2, **settings), started(seed=18, **settings)
    for batch in (many, one):
        hold(batch, 1, 20)
    assert np.array_equal(many.observe(many.traffic)["camera_2"][18], one.observe(one.traffic)["camera_2"][0])


@pytest.mark.parametrize(("camera", "message"), [({"size": 10**6}, "1,024"), ({"frame": 2}, "did you mean 'frames'")])
def test_bad_settings_are_refused(camera, message):
    with pytest.raises(InputError, match=message):
        watching(**camera)


def test_sb3s_multi_input_policy_trains_unchanged():
    from stable_baselines3 import DQN

    env = gym.make(ENV_ID, observation="camera", episode_seconds=100)
    model = DQN("MultiInputPolicy", env, buffer_size=300, learning_starts=50, seed=0)
    encoder = model.q_net.features_extractor.extractors["camera_2"].cnn[0]
    before = encoder.weight.clone()
    model.learn(150)
    assert not encoder.weight.equal(before)
