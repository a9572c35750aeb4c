"""How fast signatures verify, beside `openssl dgst -sha256` and rcodesign. Run: python benchmarks/mac.py

The samples are downloaded once, as for the tests. rcodesign is timed if it is on PATH, or if its Python
wrapper (apple-platform-py) can be imported, for which PYTHONPATH will do. It checks page hashes only.
"""

import importlib.util
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from sandcert.evidence.mac import Policy, verify
from support.mac_samples import SAMPLES, relinked_cmake, sample

ROUNDS = 9
# For a fresh parent, whose only child is the command. Linux counts in KiB.
PEAK_OF_CHILD = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def medians(contestants, rounds=ROUNDS):
    """Seconds by name. They take turns, so that a busy moment hits all alike. The first round warms the cache."""
    times = {name: [] for name in contestants}
    for _ in range(rounds + 1):
        for name, contestant in contestants.items():
            start = time.perf_counter()
            contestant()
            times[name].append(time.perf_counter() - start)
    return {name: statistics.median(each[1:]) for name, each in times.items()}


def run(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options)


def in_process(path, team_id):
    assert verify(path, Policy(team_id)).intact


def large_binary(name):
    path = sample(name)
    contestants = {
        "sandcert": partial(in_process, path, SAMPLES[name]["team_id"]),
        "openssl dgst": partial(run, "openssl", "dgst", "-sha256", path),
    }
    if shutil.which("rcodesign"):
        contestants["rcodesign"] = partial(run, "rcodesign", "verify", path)
    elif importlib.util.find_spec("apple_platform"):
        contestants["rcodesign"] = partial(importlib.import_module("apple_platform.reading").verify_macho, path)
    seconds, megabytes = medians(contestants), path.stat().st_size / 1e6
    print(f"{name}, {megabytes:.0f} MB, in process, median of {ROUNDS}")
    for contestant, taken in seconds.items():
        print(f"  {contestant:<13}{megabytes / taken:6.0f} MB/s")
    print(f"  {seconds['openssl dgst'] / seconds['sandcert']:.0%} of openssl's speed (goal: 80% or more)")
    if "rcodesign" in seconds:
        print(f"  {seconds['rcodesign'] / seconds['sandcert']:.2f} times rcodesign's speed (goal: over 1)")
    else:
        print("  rcodesign is not installed, so it was not timed")


def command_line(label, path, team_id):
    arguments = ("verify-mac", str(path), "--team", team_id)
    (seconds,) = medians({label: partial(run, sys.executable, "-m", "sandcert", *arguments)}, rounds=3).values()
    peak = int(run(sys.executable, "-c", PEAK_OF_CHILD, sys.executable, "-m", "sandcert", *arguments).stdout)
    print(f"  {label:<32}{seconds:5.2f} s {peak / 1024:5.0f} MiB")


def main():
    for name in ("node-arm64", "copilot-arm64"):
        large_binary(name)
    print("sandcert verify-mac, median of 3, and peak memory")
    for name in ("uvx-arm64", "copilot-arm64"):
        command_line(f"{name}, {sample(name).stat().st_size / 1e6:.1f} MB", sample(name), SAMPLES[name]["team_id"])
    with tempfile.TemporaryDirectory() as folder:
        app, team_id = relinked_cmake(Path(folder)), SAMPLES["CMake.app"]["team_id"]
        command_line(f"CMake.app, {sum(path.is_file() for path in app.rglob('*'))} files", app, team_id)
        if shutil.which("zip"):
            run("zip", "-qry", "CMake.zip", app.name, cwd=folder)
            command_line("CMake.app, zipped", Path(folder, "CMake.zip"), team_id)


if __name__ == "__main__":
    main()
