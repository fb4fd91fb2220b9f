REWARD = """
import os, pathlib, signal

def reward(traffic):
    if not (marker := pathlib.Path({marker!r})).exists():
        marker.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return -traffic.outputs.delay
"""


def fragile_config(folder):
    """The first process that trains it is killed."""
    (folder / "reward.py").write_text(REWARD.format(marker=str(folder / "died")))
    (folder / "fragile.yaml").write_text("env: {reward: 'reward.py:reward'}")
    return folder / "fragile.yaml"
