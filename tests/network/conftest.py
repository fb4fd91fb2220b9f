from pathlib import Path

import pytest

from crosslight.network import load_network

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="session")
def district():
    return load_network(EXAMPLES / "district.osm")


@pytest.fixture
def from_map(tmp_path):
    def from_map(town, **settings):
        (tmp_path / "town.osm").write_text(town.xml())
        return load_network(tmp_path / "town.osm", **settings)

    return from_map


@pytest.fixture
def from_links(tmp_path):
    def from_links(text, **settings):
        (tmp_path / "links.csv").write_text(text)
        return load_network(tmp_path / "links.csv", **settings)

    return from_links
