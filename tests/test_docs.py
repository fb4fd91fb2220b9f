import re
import shlex
from pathlib import Path

import pytest

from crosslight import plugins
from crosslight.cli import main
from crosslight.experiments.config import load_config
from crosslight.experiments.training import train
from crosslight.junction import make_junction
from tests.helpers import TINY_RUN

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


def test_the_readmes_commands_run_at_a_small_size(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("configs").symlink_to(ROOT / "configs")
    smaller = {
        "train": [f"--set={each}" for each in TINY_RUN],
        "evaluate": ["--episodes=2", "--episode-seconds=100", "--demand=uniform"],
        "play": ["--out=frame.png", "--overwrite", "--episode-seconds=100"],
    }
    lines = [
        shlex.split(line, comments=True) for block in blocks(ROOT / "README.md", "sh") for line in block.splitlines()
    ]
    for program, command, *arguments in lines:
        assert program == "make" or main([command, *arguments, *smaller[command]]) == 0
    assert "foresight is a reference" in Path("runs/lanes-report/report.html").read_text(encoding="utf-8")
    assert Path("frame.png").exists()
