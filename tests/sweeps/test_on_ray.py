import pytest

from crosslight.experiments.config import load_config
from crosslight.experiments.training import train
from crosslight.sweeps import sweep
from tests.helpers import ISOLATED, TINY_RUN
from tests.sweeps.fragile import fragile_config

pytestmark = ISOLATED


@pytest.fixture
def cluster(monkeypatch):
    """The head has no cores, so every job must cross to the other node."""
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    from ray.cluster_utils import Cluster

    node = {"object_store_memory": 80 * 2**20, "node_ip_address": "127.0.0.1"}
    cluster = Cluster(initialize_head=True, head_node_args={"num_cpus": 0, "include_dashboard": False, **node})
    try:
        cluster.add_node(num_cpus=1, **node)
        yield cluster
    finally:
        cluster.shutdown()


def test_two_nodes_retry_a_killed_job_and_give_the_weights_of_a_local_run(cluster, tmp_path, capsys):
    config = fragile_config(tmp_path)
    summary = sweep(
        config,
        tmp_path / "out",
        seeds=[3],
        overrides=TINY_RUN,
        demands="light",
        episodes=2,
        ray=cluster.address,
        progress_bar=False,
    )
    assert "lost its worker" in capsys.readouterr().err and summary.variants["seeds"].tolist() == [1]
    alone = train(load_config(config, [*TINY_RUN, "seed=3"]), tmp_path / "alone", progress_bar=False)
    assert (tmp_path / "out/runs/fragile_seed=3/weights.safetensors").read_bytes() == alone.weights_file.read_bytes()
