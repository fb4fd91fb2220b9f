import shutil
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from benchmarks.results import claims, page, plan
from benchmarks.results.tables import Episodes
from crosslight.experiments.run import Run, find_run


def episodes(**levels):
    """Two demands. Each controller has its level on each, as delay and as switches, with 1% of noise."""
    rng = np.random.default_rng(0)
    rows = [
        (name.replace("_", "-"), demand, episode, value, value)
        for name, both in ({"actuated_tuned": (10, 10)} | levels).items()
        for demand, level in zip("ab", both, strict=True)
        for episode, value in enumerate(level * rng.normal(1, 0.01, 20))
    ]
    return Episodes(pd.DataFrame(rows, columns=["controller", "demand", "episode", "delay_mean", "switches"]))


@pytest.mark.parametrize(("greedy", "verdict"), [((20, 20), "It holds: "), ((20, 5), "It fails: ")])
def test_the_first_claim_needs_all_three_beaten_on_most_demands(greedy, verdict):
    played = episodes(agent=(10, 10), fixed=(30, 30), greedy=greedy, longest_wait=(15, 15))
    claim = claims.beats_primitives([played], ["agent"])
    assert claim.verdict.startswith(verdict)
    assert ("b (2.0" in claim.evidence) == (greedy[1] == 5)


@pytest.mark.parametrize(
    ("delay", "seconds", "verdict"),
    [(8, 900, "It holds: "), (9.5, 900, "It holds in part"), (8, 30, "It holds in part"), (11, 30, "It fails")],
)
def test_the_second_claim_needs_both_more_time_and_a_win_over_the_best_seed(delay, seconds, verdict):
    def run(name, seconds):
        return SimpleNamespace(name=name, curve=lambda: pd.DataFrame({"seconds": [1, seconds], "score": [2, 1]}))

    played = episodes(camera=(delay, delay), good=(9, 9), bad=(12, 12))
    claim = claims.camera_ends_better(
        played, run("camera", 1800), [run("usual", seconds)], [run("good", 60), run("bad", 60)]
    )
    assert claim.verdict.startswith(verdict)


@pytest.mark.parametrize(
    ("equal", "varied", "verdict"), [(90, 1, "It holds: "), (90, 90, "It holds in part"), (1, 1, "It fails")]
)
def test_the_third_claim_goes_by_the_worse_road(equal, varied, verdict):
    claim = claims.variety_cures(episodes(equal=(1, equal), varied=(varied, 1)), ["equal"], ["varied"])
    assert claim.verdict.startswith(verdict)


def test_the_page_has_every_controller_and_the_evaluations_own_scores(tmp_path):
    pytest.importorskip("libsumo")
    runs = {
        variant: [Run(shutil.copytree(find_run(f"pretrained:{config}").folder, tmp_path / variant))]
        for variant, (config, _, _) in plan.VARIANTS.items()
    }
    text = page.write(runs, plan.play(runs, tmp_path, episodes=2, episode_seconds=40), tmp_path).read_text("utf-8")
    emulator, sumo = (text.partition(heading)[2].splitlines() for heading in ("## In the emulator", "## In SUMO"))
    for lines, folder, column in ((emulator, "suite", -2), (sumo, "sumo", -3)):
        summary = pd.read_csv(tmp_path / folder / "summary.csv").query("demand == 'all'")
        for name, score in zip(summary["controller"], summary["ratio"], strict=True):
            if "," not in name:
                row = next(line for line in lines if line.startswith((f"| `{name}`", f"| **{name}**")))
                assert float(row.split("|")[column]) == pytest.approx(score, abs=0.002)
    assert (tmp_path / "results.png").stat().st_size > 10_000
