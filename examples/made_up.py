"""Makes the made-up samples in this folder: `python -m examples.made_up`. None of it was ever measured."""

from pathlib import Path

import numpy as np
import pandas as pd

FOLDER = Path(__file__).parent
PEAKS = {"north": (620, 330), "east": (300, 470), "south": (340, 640), "west": (480, 310)}  # vehicles per hour


def counts(days=14, minutes=15, seed=0):
    """A long table of a crossroads with two rush hours, quieter weekends, and queues when it is busiest."""
    rng = np.random.default_rng(seed)
    stamps = pd.date_range("2024-05-13", periods=days * 1440 // minutes, freq=f"{minutes}min")
    hour, weekend = (stamps.hour + stamps.minute / 60).to_numpy(), stamps.day_of_week >= 5

    def bell(at, width):
        return np.exp(-(((hour - at) / width) ** 2))

    def drift(hours):
        return np.interp(
            np.linspace(0, 1, len(hour)), np.linspace(0, 1, knots := days * 24 // hours + 1), rng.normal(size=knots)
        )

    weather, parts = 1 + 0.08 * drift(6), []
    for station, (morning, evening) in PEAKS.items():
        rush = np.where(weekend, 0.25, 1) * (morning * bell(8, 1.2) + evening * bell(17.3, 1.6))
        rate = (15 + 230 * bell(13.5, 5.5) + rush) * weather * (1 + 0.05 * drift(1))
        speed = 48 - 8 * rate / 700 - 28 / (1 + np.exp((680 - rate) / 25)) + rng.normal(0, 1.2, len(hour))
        flow = rng.poisson(np.minimum(rate, 700) * minutes / 60)
        occupancy = flow * 60 / minutes / speed * 0.65  # per cent, for 6.5 m of vehicle and loop
        measures = {"flow": flow, "speed_kmh": speed.round(1), "occupancy_pct": occupancy.round(1)}
        parts.append(pd.DataFrame({"timestamp": stamps, "station": station, **measures}))
    return pd.concat(parts, ignore_index=True)


def with_gaps(table, seed=0):
    """Without 4% of the rows, and without some stretches of 12."""
    rng = np.random.default_rng(seed)
    outages = np.repeat(rng.random(len(table) // 12 + 1) < 0.03, 12)[: len(table)]
    return table[(rng.random(len(table)) > 0.04) & ~outages]


def write(name, title, table):
    text = table.to_csv(index=False, date_format="%Y-%m-%d %H:%M", lineterminator="\n")
    (FOLDER / name).write_text(f"{title}\n{text}", encoding="utf-8")


if __name__ == "__main__":
    write("counts.csv", "MADE-UP counts at a crossroads", with_gaps(counts()))
