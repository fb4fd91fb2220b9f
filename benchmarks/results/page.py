"""Fills in page.md."""

from pathlib import Path

import jinja2
import pandas as pd

from benchmarks.results import claims, figure
from benchmarks.results.plan import AGENTS, EQUAL_COUNTS, LONG_CAMERA, SHORT_SIGHTED
from benchmarks.results.tables import Episodes, markdown, span
from crosslight.experiments.comparison import BUILT_IN
from crosslight.experiments.labels import FORESIGHT, REFERENCE
from crosslight.experiments.statistics import score


def _shown(name):
    return f"`{name}`" if name in BUILT_IN else f"**{name}**"


def _lined_up(played, agents):
    """Each row's controller, the best first."""
    rows = agents | {name: name for name in played.controllers if name in BUILT_IN}
    return dict(sorted(rows.items(), key=lambda row: played.score(row[1])))


def _delays(played, rows, digits=1):
    return {
        _shown(row): {
            **{demand: f"{mean:,.{digits}f}" for demand, mean in zip(played.demands, played.means(name), strict=True)},
            "score": f"{played.score(name):.3f}",
        }
        for row, name in rows.items()
    }


def _seeds(suite, runs):
    rows = {}
    for agent in (*AGENTS, LONG_CAMERA):
        names = [run.name for run in runs[agent]]
        rows[agent] = {
            "scores": span([suite.score(name) for name in names]),
            "gap to foresight closed": f"{(1 - suite.score(suite.median(names))) / (1 - suite.score(FORESIGHT)):.0%}",
            "worst demand": f"{max(suite.ratios(name).max() for name in names):.2f}",
            "on 95th-percentile delay": span([suite.score(name, "delay_p95") for name in names]),
            "training (s)": span([run.curve()["seconds"].max() for run in runs[agent]], 0),
        }
    return rows


def _unnamed(unnamed, names):
    rows = {_shown(agent): names[agent] for agent in AGENTS} | {SHORT_SIGHTED: [SHORT_SIGHTED]}
    return {
        row: {demand: span([unnamed.ratios(name)[at] for name in each], 2) for at, demand in enumerate(unnamed.demands)}
        for row, each in rows.items()
    }


def write(runs, tables, folder):
    played = {name: Episodes(table) for name, table in tables.items()}
    suite, sumo = played["suite"], played["sumo"]
    same_episodes = Episodes(tables["suite"].query(f"episode < {sumo.count}"))
    names = {variant: [run.name for run in each] for variant, each in runs.items()}
    medians = {agent: suite.median(names[agent]) for agent in AGENTS}
    on_sumo = _lined_up(sumo, {agent: names[agent][0] for agent in AGENTS})
    scores = pd.DataFrame(
        {
            simulator: {
                row: each.score(name)
                for row, name in ({FORESIGHT: FORESIGHT} | on_sumo).items()
                if name in each.controllers
            }
            for simulator, each in (("emulator", same_episodes), ("SUMO", sumo))
        }
    )
    sumo_rows = _delays(sumo, on_sumo)
    for row, value in scores["emulator"].drop(FORESIGHT).dropna().items():
        sumo_rows[_shown(row)]["in the emulator"] = f"{value:.3f}"
    template = jinja2.Template(
        Path(__file__).with_name("page.md").read_text(encoding="utf-8"), keep_trailing_newline=True
    )
    text = template.render(
        played=played,
        seeds=len(runs["lanes"]),
        suite=markdown("controller", _delays(suite, _lined_up(suite, medians))),
        margin=max(
            (each.high - each.low) / 2 for each in (suite.against([name], [REFERENCE])[1] for name in medians.values())
        ),
        by_seed=markdown("agent", _seeds(suite, runs)),
        every_second=float(score(played["every-second"].means(REFERENCE), suite.means(REFERENCE))),
        unnamed=markdown("controller", _unnamed(played["unnamed"], names)),
        sumo=markdown("controller", sumo_rows),
        first=claims.beats_primitives([suite, played["unnamed"]], names["counts"]),
        second=claims.camera_ends_better(suite, runs[LONG_CAMERA][0], runs["camera"], runs["counts"]),
        third=claims.variety_cures(played["one-road"], names[EQUAL_COUNTS], names["counts"]),
        erratic=claims.ERRATIC,
    )
    curves = {agent: [run.curve() for run in runs[agent]] for agent in (*AGENTS, LONG_CAMERA)}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "results.png").write_bytes(figure.draw(scores, curves))
    (folder / "results.md").write_text(text, encoding="utf-8")
    return folder / "results.md"
