from pathlib import Path

import pytest

from crosslight.errors import InputError
from crosslight.experiments.config import Config, load_config

CONFIGS = Path(__file__).parents[2] / "configs"


def load(tmp_path, text, *overrides, encoding="utf-8"):
    (tmp_path / "c.yaml").write_bytes(text.encode(encoding))
    return load_config(tmp_path / "c.yaml", overrides)


def test_the_defaults_are_the_counts_config():
    assert load_config(CONFIGS / "counts.yaml").env == Config().env


@pytest.mark.parametrize("path", sorted(CONFIGS.glob("*.yaml")), ids=lambda path: path.name)
def test_a_resolved_config_loads_as_itself(path, tmp_path):
    config = load_config(path)
    assert load(tmp_path, config.to_yaml()) == config


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_configs_as_people_type_them(tmp_path, encoding):
    text = "# Grün\r\nenv:\r\nagent:\r\n    learning_rate: 3e-4\r\n    double: no\r\ntraining: {steps: 1e6}\r\n"
    config = load(tmp_path, text, encoding=encoding)
    assert (config.agent.learning_rate, config.agent.double, config.training.steps) == (3e-4, False, 10**6)


def test_overrides_reach_into_specs(tmp_path):
    config = load(tmp_path, "env: {demand: sinusoidal}", "env.demand.period=600", "agent.network.hidden=[8]", "seed=3")
    assert config.env.demand == {"name": "sinusoidal", "period": 600}
    assert (config.agent.network, config.seed) == ({"name": "mlp", "hidden": [8]}, 3)


def test_paths_start_from_the_configs_folder_or_for_overrides_the_current_one(tmp_path):
    config = load(
        tmp_path, "env: {demand: {name: sum, parts: [a.csv, light]}, reward: r.py:f}", "env.observation=o.py:g"
    )
    assert load_config(None, ["env.demand.name=b.csv"]).data_files() == [f"{Path.cwd()}/b.csv"]
    assert config.env.demand["parts"] == [str(tmp_path / "a.csv"), "light"]
    assert (config.env.reward, config.env.observation) == (f"{tmp_path}/r.py:f", f"{Path.cwd()}/o.py:g")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("agent: {gama: 0.9}", "did you mean 'gamma'"),
        ("agnet: {gamma: 0.9}", "did you mean 'agent'"),
        ("gamma: 0.9", "did you mean 'agent.gamma'"),
        ("agent: {gamma: 1.5}", "agent.gamma should be less than 1, not 1.5"),
        ("agent: {learning_rate: .nan}", "agent.learning_rate should be a finite number"),
        ("agent: {n_step: true}", "agent.n_step should not be true or false"),
        ("training: {num_envs: 1000000000}", "training.num_envs"),
        ("training: {device: gpu}", "'auto', 'cpu' or 'cuda'"),
        ("env: fast", "env should be a mapping"),
        ("seed: 1\nseed: 2", 'line 2: found duplicate key "seed"'),
        ("env:\n\tdemand: light", "line 2"),
        ("seed: !!python/object/apply:os.getpid []", "could not determine a constructor"),
        ("env: &loop {demand: *loop}", "more than 10,000 values"),
        ("- 1", "must hold keys"),
        ("", "nothing"),
    ],
)
def test_bad_configs_name_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, text)


def test_letter_case_makes_no_difference_but_in_the_names_of_files(tmp_path):
    (tmp_path / "c.yaml").write_text("Env:\n  Junction: Cross\n  OBSERVATION: {name: Lanes}\n  demand: My.csv\nSeed: 3")
    config = load_config(tmp_path / "c.yaml")
    assert (config.seed, config.env.junction, config.env.observation) == (3, "cross", {"name": "lanes"})
    assert config.env.demand == str(tmp_path / "My.csv")
