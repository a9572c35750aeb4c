"""A slow import beside busy threads can outlast a call's deadline, so it is done before any case starts."""

import subprocess
import sys

import pytest

from support.needs import need_sandbox

OPENS = """
import sys
from sandcert.engine.bench import Bench
from sandcert.engine.catalogue import catalogue, pick
from sandcert.settings import Settings
with Bench(Settings(reference=True)) as bench:
    bench.targets.open(pick(catalogue(["governance"]), sys.argv[1:]))
    print("mcp" in sys.modules)
"""


@pytest.mark.parametrize(("only", "loaded"), [("MCP-001", "True"), ("GATE-001", "False")])
def test_the_mcp_sdk_is_loaded_ahead_for_a_run_that_needs_it(only, loaded):
    need_sandbox()
    assert subprocess.check_output([sys.executable, "-c", OPENS, only], text=True).strip() == loaded
