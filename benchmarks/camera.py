"""Camera observations per second, beside drawing a large pygame canvas and shrinking it with Pillow."""

import statistics
import time

import gymnasium as gym
import numpy as np
import pygame
from PIL import Image

from crosslight import ENV_ID
from crosslight.envs.camera import CROP
from crosslight.junction import CROSS
from crosslight.scene.scene import Scene
from crosslight.sim.camera import PURPLE

ROUNDS = 7
CASES = {  # envs, settings of the camera
    "64 envs": (64, {}),
    "1 env": (1, {}),
    "1,024 envs": (1024, {}),
    "64 envs, 4 frames": (64, {"frames": 4}),
    "64 envs, 256 pixels": (64, {"size": 256}),
    "64 envs, pixel noise": (64, {"noise": 8}),
}


def canvas_cameras(junction, size=64, field_of_view=160, canvas=1200):
    """The peer: a function from a moment to both crops."""
    scene, surface = Scene(junction, (canvas, canvas), field_of_view, PURPLE), pygame.Surface((canvas, canvas))
    crop = round(CROP * size)

    def cameras(moment):
        scene.draw(surface, moment)
        large = Image.frombytes("RGB", surface.size, pygame.image.tobytes(surface, "RGB"))
        picture = np.asarray(large.resize((size, size), Image.Resampling.BOX)).transpose(2, 0, 1)
        return picture[:, :crop, :crop], picture[:, -crop:, -crop:]

    return cameras


def timer(num_envs, observation, steps, after_step=lambda traffic: None):
    """A function that gives observations per second. The traffic's own motion is timed too."""
    envs = gym.make_vec(ENV_ID, num_envs, observation=observation)
    envs.reset(seed=0)
    for step in range(50):
        envs.step(np.full(num_envs, step // 17 % 2))
    after_step(envs.traffic)

    def rate():
        start = time.perf_counter()
        for step in range(steps):
            envs.step(np.full(num_envs, step // 17 % 2))
            after_step(envs.traffic)
        return num_envs * steps / (time.perf_counter() - start)

    return rate


def main():
    cameras = canvas_cameras(CROSS)
    timers = {"pygame and Pillow": timer(1, "counts", 68, lambda traffic: cameras(traffic.moment(0)))}
    timers |= {name: timer(envs, {"name": "camera", **camera}, 68) for name, (envs, camera) in CASES.items()}
    rounds = [{name: rate() for name, rate in timers.items()} for _ in range(ROUNDS)]
    print(f"{'':24}{'observations/s':>15}{'× peer':>9}")
    for name in timers:
        ratio = statistics.median(each[name] / each["pygame and Pillow"] for each in rounds)
        print(f"{name:24}{statistics.median(each[name] for each in rounds):15,.0f}{ratio:9,.0f}")


if __name__ == "__main__":
    main()
