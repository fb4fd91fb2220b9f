import pytest

from tests.helpers import TINY_RUN


@pytest.fixture(scope="session")
def tiny_run(tmp_path_factory):
    """A finished run. Copy it before changing it."""
    from crosslight.experiments.config import load_config
    from crosslight.experiments.training import train

    config = load_config(None, [*TINY_RUN, "validation.count=2", "validation.demands=[light]"])
    return train(config, tmp_path_factory.mktemp("runs") / "tiny", progress_bar=False).folder


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail if any test is skipped")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--no-skips") and reporter is not None and reporter.stats.get("skipped"):
        reporter.write_line("\nTests were skipped, and --no-skips forbids that.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
