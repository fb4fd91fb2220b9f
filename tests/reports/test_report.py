import base64
import io
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pandas as pd
import pytest
from PIL import Image

from crosslight.errors import InputError
from crosslight.experiments.evaluation import evaluate
from crosslight.generators import VehicleList
from crosslight.reports import summary_text, write_report

HOSTILE = "=1+1 <script>alert($x_$)</script>"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def quick(runs, controllers, demands, episodes=4):
    return evaluate(runs, controllers, demands, episodes=episodes, episode_seconds=300, progress_bar=False)


def test_the_report_is_self_contained_and_shows_the_results(tiny_run, tmp_path):
    results = quick(tiny_run, ["fixed", "actuated-tuned"], ["light", "heavy"])
    page = Page(write_report(results, tmp_path))
    assert all(link.startswith("data:") for link in page.links)
    pictures = {link for link in page.links if link.startswith("data:image/svg")}
    assert [ElementTree.fromstring(base64.b64decode(each.split(",")[1])).tag[-3:] for each in pictures] == ["svg"] * 6
    (clip,) = (link for link in page.links if link.startswith("data:image/gif"))
    assert Image.open(io.BytesIO(base64.b64decode(clip.split(",")[1]))).n_frames > 50

    means = pd.read_csv(tmp_path / "results.csv").groupby(["controller", "demand"])["delay_mean"].mean()
    score = (means["fixed"] / means["actuated-tuned"]).prod() ** 0.5
    assert f"{score:.3f}" in page.text
    assert re.search(
        rf"fixed +{means['fixed', 'light']:.1f} +{means['fixed', 'heavy']:.1f} +{score:.3f}", summary_text(results)
    )
    summary = pd.read_csv(tmp_path / "summary.csv", index_col=[0, 1])
    assert summary["ratio"]["fixed", "all"] == pytest.approx(score, abs=1e-3)
    with pytest.raises(InputError, match="already exists"):
        write_report(results, tmp_path)


def test_names_stay_text(tmp_path):
    page = Page(write_report(quick([], {HOSTILE: "greedy", "fixed": "fixed"}, {HOSTILE: "light"}), tmp_path))
    assert "script" not in page.tags
    assert HOSTILE in page.text
    for name in ("results.csv", "summary.csv"):
        assert f"'{HOSTILE},'{HOSTILE}," in (tmp_path / name).read_text()


def test_a_difference_is_claimed_only_beyond_its_interval():
    text = summary_text(quick([], {"twin": "fixed", "better": "actuated", "fixed": "fixed"}, ["light"]))
    assert "twin cannot be told apart from fixed" in text
    assert re.search(r"better has \d\d\.\d% less delay than fixed", text)


@pytest.mark.parametrize(
    ("demand", "episodes", "said"),
    [
        ("no-traffic", 2, "has no score"),
        ("light", 1, "in one episode"),
        (VehicleList([1, 2, 3], "east"), 2, "driver noise only"),
        ({"name": "constant", "rate": 9000}, 2, "never got through"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_the_report_says_what_limits_it(tmp_path, demand, episodes, said):
    page = Page(write_report(quick([], {"mine": "sotl", "fixed": "fixed"}, [demand], episodes), tmp_path))
    assert said in page.text
    assert not re.search(r"\bnan\b", page.text)
