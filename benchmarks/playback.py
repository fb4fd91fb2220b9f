"""Frames per second of the player with four panels, uncapped, in a real window if there is a display."""

import argparse
import time

import numpy as np
import pygame

from crosslight.experiments.watching import recordings
from crosslight.reports.playback.window import FRAME_RATE, Player
from crosslight.scene.scene import has_display

SIZE = (1840, 680)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", help="agents to show in the place of baselines")
    runs = parser.parse_args().runs
    window = pygame.Window("Crosslight", SIZE) if has_display() else None
    surface = window.get_surface() if window else pygame.Surface(SIZE)
    print("in a window" if window else "without a display")
    for demand, speed in (("uniform", 4), ("oversaturated", 4), ("oversaturated", 64)):
        baselines = ["actuated", "fixed", "greedy", "sotl"][len(runs) :]
        player, stamps = Player(recordings(runs, baselines, demand), SIZE, start=200, speed=speed), []
        for _ in range(630):
            player.tick(1 / FRAME_RATE)
            player.draw(surface)
            if window:
                window.flip()
                pygame.event.pump()
            stamps.append(time.perf_counter())
        frames = np.diff(stamps[30:])
        slow = 1000 * np.percentile(frames, 99)
        print(f"{demand}, {speed}×: {1 / frames.mean():.0f} frames/s; 99% under {slow:.1f} ms")


if __name__ == "__main__":
    main()
