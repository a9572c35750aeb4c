import shutil

import pytest

from sandcert.fixtures.evidence import GOOD


@pytest.fixture
def task(tmp_path):
    """A copy of one good task, with merged artifacts."""
    return shutil.copytree(GOOD / "fix-rounding", tmp_path / "task")
