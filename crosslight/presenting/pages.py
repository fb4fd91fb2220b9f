"""Self-contained HTML pages."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from crosslight import writing
from crosslight.presenting.figures import data_uri, render

REPORT = "report.html"


class Section(NamedTuple):
    title: str
    text: str = ""
    table: pd.DataFrame | None = None
    picture: str = ""  # the name of one of the page's pictures


def template(name: str) -> jinja2.Template:
    """`name` is a path in the package."""
    loader = jinja2.PackageLoader("crosslight", ".")
    return jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined).get_template(name)


def write_page(
    folder: Path,
    title: str,
    findings: Iterable[str],
    notes: Iterable[str],
    sections: Iterable[Section],
    pictures: Mapping[str, Figure | bytes],
) -> Path:
    """Write report.html, and beside it each picture under its name. Call it within `style`."""
    uris = {}
    folder.mkdir(parents=True, exist_ok=True)
    for name, picture in pictures.items():
        content = picture if isinstance(picture, bytes) else render(picture, "png")
        uris[name] = data_uri(f"image/{Path(name).suffix[1:]}", content)
        with writing.replacing(folder / name) as partial:
            partial.write_bytes(content)
    page = template("presenting/page.html")
    writing.write_text(
        folder / REPORT, page.render(title=title, findings=findings, notes=notes, sections=sections, uris=uris)
    )
    return folder / REPORT
