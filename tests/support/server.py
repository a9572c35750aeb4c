"""A real `sandcert serve` process on loopback."""

import contextlib
import os
import re
import subprocess
import sys
from dataclasses import dataclass

import httpx

TOKEN = "operator-token-for-tests"
E2B_KEY = "e2b_" + "0" * 40
CREDENTIALS = {"SANDCERT_PLATFORM_TOKEN": TOKEN, "E2B_API_KEY": E2B_KEY}


@dataclass
class Server:
    url: str
    process: subprocess.Popen

    @property
    def environment(self):
        """What a client of either protocol needs."""
        return CREDENTIALS | {"E2B_API_URL": self.url, "E2B_SANDBOX_URL": self.url, "E2B_DOMAIN": "localhost"}

    def platform(self, *other_replicas):
        from sandcert.drivers.http import HttpPlatform

        return HttpPlatform([each.url for each in (self, *other_replicas)], TOKEN)


@contextlib.contextmanager
def serving(*options, testing=True, port=0, environment=None):
    """Replicas pass the same `--data DIR --database URL`."""
    command = [sys.executable, "-m", "sandcert", "serve", "--port", str(port), *map(str, options)]
    process = subprocess.Popen(
        [*command, *(["--testing"] if testing else [])],
        env=os.environ | CREDENTIALS | (environment or {}),
        stdout=subprocess.PIPE,
        text=True,
    )
    try:
        started = re.match(r"Serving on ([^\s,]+)", process.stdout.readline())
        assert started, f"the server ended with status {process.wait()}"
        httpx.get(f"{started[1]}/health", timeout=60, trust_env=False).raise_for_status()
        yield Server(started[1], process)
    finally:
        process.terminate()
        try:
            process.wait(30)
        finally:
            process.kill()
            process.stdout.close()
