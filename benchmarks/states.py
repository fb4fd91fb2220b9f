"""Traffic states on a real table: STREAM against k-means on all the data, and the speed of classifying."""

import argparse
import time

import numpy as np
from sklearn.cluster import KMeans

from crosslight.detectors import read_table
from crosslight.detectors.states import identify


def timed(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main(source):
    states = identify(read_table(source))
    model = states.model
    points = states.to_frame()[list(model.features)].dropna()
    low, high = np.percentile(points[model.selected], [0.1, 99.9], axis=0)
    scaled, centres = ((each[model.selected].to_numpy() - low) / (high - low) for each in (points, model.centres))
    ours = ((scaled[:, None] - centres) ** 2).sum(axis=2).min(axis=1).sum()
    best = KMeans(len(centres), n_init=10, random_state=0).fit(scaled).inertia_
    many, singles = np.resize(points.to_numpy(), (1_000_000, points.shape[1])), points[:3000].to_dict("records")
    batch, learning = timed(lambda: model.classify(many)), timed(lambda: model.learn(many))
    model.refresh()
    single = [timed(lambda each=each: model.classify(each)) for each in singles]
    print(f"{source}: squared error {ours / best:.3f} of k-means'")
    print(f"  readings a second: {len(many) / batch:,.0f} classified, {len(many) / learning:,.0f} learnt")
    print(f"  one reading: {1000 * np.mean(single):.2f} ms; a refresh: {1000 * timed(model.refresh):.0f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+")
    for table in parser.parse_args().tables:
        main(table)
