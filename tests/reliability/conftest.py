import sys

import pytest

# The harnesses fork, and use Linux's signals, limits and /proc.
collect_ignore_glob = [] if sys.platform == "linux" else ["test_*.py"]


def pytest_configure(config):
    config.addinivalue_line("markers", "unsanitized: cannot run under AddressSanitizer")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "test.bm25"
