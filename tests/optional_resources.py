"""A pytest plug-in for tests that need an optional program or a corpus.

Such a test skips where its resource is missing. CI lists the skipped tests, installs the resources,
and runs those tests again with `--fail-on-skip`.
"""

import shutil
from pathlib import Path

import pytest


def pytest_addoption(parser):
    parser.addoption(
        "--list-skipped", type=Path, metavar="FILE", help="write the ids of skipped tests to FILE"
    )
    parser.addoption("--fail-on-skip", action="store_true", help="fail each test that would skip")


def pytest_configure(config):
    config.addinivalue_line("markers", "requires_program(*names): skip unless all are on the PATH")


def pytest_collection_modifyitems(items):
    for item in items:
        names = [name for marker in item.iter_markers("requires_program") for name in marker.args]
        if missing_names := [name for name in names if not shutil.which(name)]:
            item.add_marker(pytest.mark.skip(reason=f"not on the PATH: {', '.join(missing_names)}"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("fail_on_skip"):
        _, _, reason = report.longrepr
        report.outcome, report.longrepr = "failed", f"{reason} (--fail-on-skip)"
    return report


def pytest_terminal_summary(terminalreporter, config):
    if path := config.getoption("list_skipped"):
        reports = terminalreporter.stats.get("skipped", [])
        path.write_text("".join(f"{report.nodeid}\n" for report in reports), "utf-8")
