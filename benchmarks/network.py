"""A simulated day and routing on a real map, and on ten copies of it."""

import argparse
import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

import networkx as nx
import numpy as np
import osmnx
import pandas as pd

from crosslight.network import load_network
from crosslight.network.routing import Router
from crosslight.network.simulation import simulate

ROUTES = 1000


def copies(network, count):
    def part(at):
        size, signals = len(network.nodes), network.nodes["signal"]
        roads = network.roads.assign(start=network["start"] + at * size, end=network["end"] + at * size)
        nodes = network.nodes.assign(signal=signals.where(signals < 0, signals + at * network.signals))
        return roads.add_suffix(f" {at}", axis=0), nodes.add_suffix(f" {at}", axis=0)

    roads, nodes = map(pd.concat, zip(*map(part, range(count)), strict=True))
    return replace(network, roads=roads, nodes=nodes)


def day(source, count):
    network = copies(load_network(source), count)
    start = time.perf_counter()
    simulate(network, progress_bar=False)
    seconds, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    print(f"{len(network):,} roads: a day in {seconds:.1f} s; {peak:,.0f} MB for the whole process")


def routing(source):
    network, rng = load_network(source), np.random.default_rng(0)
    congestion, pairs = rng.random(len(network)) ** 4, rng.integers(len(network.nodes), size=(2, ROUTES))
    graph = nx.MultiDiGraph()
    graph.add_weighted_edges_from(
        zip(network["start"].tolist(), network["end"].tolist(), Router(network, congestion).times.tolist(), strict=True)
    )
    start = time.perf_counter()
    ours = Router(network, congestion).routes(*pairs)
    middle = time.perf_counter()
    theirs = osmnx.shortest_path(graph, *pairs.tolist(), weight="weight")
    end = time.perf_counter()
    costs = [np.inf if path is None else nx.path_weight(graph, path, "weight") for path in theirs]
    same = np.isclose(costs, [each.seconds for each in ours]).sum()
    print(
        f"{ROUTES} routes: {middle - start:.2f} s, {(end - middle) / (middle - start):.1f}× osmnx; {same} cost the same"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("map")
    source = parser.parse_args().map
    for count in (1, 10):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            pool.submit(day, source, count).result()
    routing(source)
