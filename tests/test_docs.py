import itertools
import re
import shlex
import shutil
from pathlib import Path

import pytest

from crosslight import plugins
from crosslight.cli import main
from crosslight.experiments.config import load_config
from crosslight.experiments.run import find_run
from crosslight.experiments.training import train
from crosslight.junction import make_junction
from crosslight.reports.playback import window
from tests.helpers import TINY_RUN, write_cityflow

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "(?:python|yaml)")], ids=lambda page: page.name
)
def test_a_pages_code_runs_and_its_configs_train(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("examples").symlink_to(ROOT / "examples")
    Path("mine.py").write_text("\n".join([*blocks(page, "python"), "finished = True"]), encoding="utf-8")
    assert plugins.load("mine.py:finished")
    for index, text in enumerate(block for block in blocks(page, "yaml") if block.startswith("env:")):
        Path("config.yaml").write_text(text)
        run = train(load_config("config.yaml", TINY_RUN), f"run-{index}", progress_bar=False)
        assert run.weights_file.exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([\w./-]+)#?([\w-]*)\)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-")) for heading in headings]


def test_the_documented_junction_file_loads(tmp_path):
    (tmp_path / "junction.yaml").write_text(*blocks(ROOT / "docs/junctions.md", "yaml"))
    assert make_junction(tmp_path / "junction.yaml").yields_to["east", "left"] == {
        ("west", "through"),
        ("west", "right"),
    }


EPISODES = ["--episodes=1", "--episode-seconds=60"]
TINY = [f"--set={each}" for each in TINY_RUN]
SMALLER = {  # what is added to a command
    "train": TINY,
    "evaluate": EPISODES,
    "sweep": [*TINY, "--seeds=0", "--episodes=1", "--demand=light"],
    "play": ["--start=5", "--seconds=2", "--episode-seconds=60"],
    "detectors benchmark": ["--methods=tnai,lrmc"],
    "network fit": ["--steps=1"],
}


def commands(page):
    """Those of `crosslight`, but for CARLA's, which need a server: tests/carla runs the like."""
    lines = [line for block in blocks(page, "sh") for line in block.replace("\\\n", "").splitlines()]
    words = [shlex.split(line, comments=True) for line in lines if "carla" not in line]
    return [arguments for program, *arguments in words if program == "crosslight"]


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_a_pages_commands_run_at_a_small_size(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(window, "require_display", lambda: None)
    monkeypatch.setattr(window, "play", lambda recordings, **_: [each.at(5).queue for each in recordings])
    for folder in ("configs", "examples"):
        Path(folder).symlink_to(ROOT / folder)
    write_cityflow(tmp_path)
    Path("day.csv").write_text("time,approach\n3,north\n20,east\n")
    Path("mine.py").write_text("\n".join(blocks(page, "python")), encoding="utf-8")
    for command, *arguments in commands(page):
        if command in ("evaluate", "play"):
            for run in itertools.takewhile(lambda word: word.startswith("runs/"), arguments):
                if not Path(run).exists():  # another page trains it
                    shutil.copytree(find_run(f"pretrained:{Path(run).name}").folder, run)
        if "--resume" in arguments:
            Path(arguments[-1], "weights.safetensors").unlink()  # as if it had been killed early
        assert main([command, *arguments, *SMALLER.get(command, SMALLER.get(f"{command} {arguments[0]}", []))]) == 0
        if "--out" in arguments:
            out = Path(arguments[arguments.index("--out") + 1])
            assert out.is_file() or any(out.iterdir())
