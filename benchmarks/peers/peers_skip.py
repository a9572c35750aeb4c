"""A pytest plugin that leaves out checks by their whole name. `-k` and `--deselect` would also take longer names."""

import os


def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if item.name not in os.environ.get("PEERS_SKIP", "").split()]
