import numpy as np
import pytest

from crosslight.generators import VehicleList
from tests.helpers import JUNCTIONS, PERFECT, hold, started


@pytest.mark.parametrize("junction", JUNCTIONS, ids=lambda junction: junction.name)
def test_sensors_report_the_vehicles_that_are_there(junction):
    batch, rng = started(19, junction=junction, demand="heavy"), np.random.default_rng(0)
    traffic = batch.traffic
    for _ in range(60):
        batch.advance(rng.integers(len(junction.phases), size=19))
        ids, lanes = traffic.vehicles("id"), np.arange(len(traffic.lanes))[:, None, None]
        there, standing = (ids[:, None] >= 0) & (ids[:, None] % 32 == lanes), traffic.vehicles("speed")[:, None] < 0.1
        distance = traffic.lanes["stop_line"][:, None, None] - traffic.vehicles("position")[:, None]
        before, each = there & (distance >= 0), (2, 3)  # [env, lane, track, slot]
        near = (before & (distance <= 60)).sum(axis=each) @ (traffic.lanes["approach"][:, None] == np.arange(4))
        assert np.array_equal(batch.observe(traffic), np.column_stack([near, traffic.phase]))
        assert np.array_equal(traffic.approaching(halted=True), (before & standing).sum(axis=each))
        assert np.array_equal(traffic.leaving(), (there & ~before).sum(axis=each))
        assert np.array_equal(traffic.nearest(), np.where(before, distance, np.inf).min(axis=each))
        assert np.array_equal(traffic.longest_wait(), (before * traffic.vehicles("wait")[:, None]).max(axis=each))
        assert np.array_equal(traffic.queue, (there & standing).sum(axis=(1, *each)) + traffic.backlog.sum(axis=1))


def test_counts_can_be_taken_lane_by_lane():
    batch = started(3, junction="protected-8", observation={"name": "counts", "per_lane": True})
    hold(batch, 5, 30)
    assert np.array_equal(batch.observe(batch.traffic), np.column_stack([batch.traffic.approaching(60), [5] * 3]))


def test_lanes_shares_a_vehicle_between_two_cells():
    settings = {"observation": "lanes", "decision_interval": 1, "episode_seconds": 60}
    batch = started(junction=PERFECT, demand=VehicleList([0], "south"), **settings)
    hold(batch, 0, 6)
    hold(batch, 1, 1)  # six seconds of driving: 66.66 m before the line
    reading = batch.observe(batch.traffic)[0]
    expected = np.zeros((4, 2, 15))
    expected[2, :, 6:8] = np.outer([0.75, 1], [0.334, 0.666])
    assert reading[:120] == pytest.approx(expected.ravel(), abs=1e-3)
    assert reading[120:] == pytest.approx([0, 1, 0, 4 / 5])


def test_noise_misses_and_invents_at_its_rates_and_leaves_the_traffic_alone():
    clean, missing, inventing = (
        started(600, demand="heavy", **noise) for noise in ({}, {"missed_detections": 0.3}, {"false_detections": 0.25})
    )
    for batch in (clean, missing, inventing):
        hold(batch, 0, 30)
    truth = clean.traffic.approaching()
    assert missing.traffic.approaching().sum() / truth.sum() == pytest.approx(0.7, abs=0.015)
    assert (inventing.traffic.approaching() - truth).mean() == pytest.approx(0.25, abs=0.03)
    assert (inventing.observe(inventing.traffic) - clean.observe(clean.traffic))[:, :4].mean() == pytest.approx(
        0.1, abs=0.02
    )
    assert np.array_equal(missing.traffic.approaching(exact=True), truth)
    assert np.array_equal(missing.traffic.delay, clean.traffic.delay)


@pytest.mark.parametrize("observation", ["counts", "lanes"])
def test_readings_stay_in_their_space_in_a_noisy_jam(observation):
    batch = started(8, demand="oversaturated", observation=observation, false_detections=1)
    for step in range(200):
        hold(batch, step // 60 % 2, 1)
        assert all(reading in batch.observation_space for reading in batch.observe(batch.traffic))


def test_lanes_can_reach_further_and_show_how_long_each_movement_has_waited():
    observation = {"name": "lanes", "cells": 20, "waits": True}
    batch = started(demand=VehicleList([0, 99], "east"), observation=observation)
    hold(batch, 0, 30)
    reading = batch.observe(batch.traffic)[0]
    assert len(reading) == 4 * 40 + 4 + 4
    assert reading[-4:] * 90 == pytest.approx([0, batch.traffic.longest_wait()[0, 1] - 1, 0, 0])
