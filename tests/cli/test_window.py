"""The real window, on a virtual screen, with real key presses."""

import os
import re
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest
from PIL import ImageGrab

from crosslight.scene.road import GRASS

HEADLESS = {name: value for name, value in os.environ.items() if "DISPLAY" not in name and "SDL_" not in name}
PLAY = [sys.executable, "-m", "crosslight", "play"]


@pytest.fixture(scope="module")
def screen():
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        assert not os.environ.get("CI"), "CI must install xvfb and xdotool"
        pytest.skip("needs Xvfb and xdotool")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x900x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield HEADLESS | {"DISPLAY": f":{server.stdout.readline().strip()}"}
        server.terminate()


def wait_for_junctions(screen, process, count):
    """Until so many junctions stand side by side: each has grass on both sides of its north arm."""
    for _ in range(600):
        assert process.poll() is None
        shot = np.array(ImageGrab.grab(xdisplay=screen["DISPLAY"]))[..., :3]
        grass = (np.abs(shot - GRASS).max(axis=2) <= 3).mean(axis=0) > 0.1
        if np.count_nonzero(np.diff(grass, prepend=False, append=False)) == 4 * count:
            return
        time.sleep(0.1)
    process.kill()
    pytest.fail(f"{count} junctions never showed")


def test_keys_pause_seek_take_the_signal_and_quit(screen):
    def keys(*names):
        subprocess.run(["xdotool", "mousemove", "640", "450", "key", "--delay", "150", *names], env=screen, check=True)

    process = subprocess.Popen([*PLAY, "--controllers", "fixed,sotl"], env=screen, stdout=subprocess.PIPE, text=True)
    wait_for_junctions(screen, process, 2)
    keys("space", "Home", "2")
    wait_for_junctions(screen, process, 3)
    keys("shift+Right", "Right", "period", "period", "comma")
    time.sleep(1)
    keys("Escape")
    printed = process.communicate(timeout=60)[0]
    assert process.returncode == 0
    assert printed.startswith("At 1:11:")
    assert float(re.search(r"you: .* score (\S+)", printed)[1]) > 1  # north and south never got their green back


def test_the_render_mode_human_opens_a_window(screen):
    program = "import gymnasium, crosslight; env = gymnasium.make(crosslight.ENV_ID, render_mode='human')\n"
    program += "env.reset(); env.step(1); input()"
    process = subprocess.Popen([sys.executable, "-c", program], env=screen, stdin=subprocess.PIPE)
    wait_for_junctions(screen, process, 1)
    process.communicate(b"\n")
    assert process.returncode == 0


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_without_a_display_play_points_to_out():
    result = subprocess.run(PLAY, env=HEADLESS, capture_output=True, text=True, timeout=120)
    assert result.returncode == 2
    assert re.search(r"no display.*--out", result.stderr)
