"""Do verdicts stay the same under other seeds and on a busy machine, and is anything left behind?

python benchmarks/stability.py --runs 25 [--busy] [--first-seed N] -- --reference
"""

import argparse
import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import psutil


@contextlib.contextmanager
def busy_cores() -> Iterator[None]:
    spinners = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in range(os.cpu_count() or 1)]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def survivors(processes: set[psutil.Process], within: float = 5) -> list[psutil.Process]:
    """Not `wait_procs`, which fails where a process's id has passed to a thread."""
    deadline = time.monotonic() + within
    while (living := [each for each in processes if each.is_running()]) and time.monotonic() < deadline:
        time.sleep(0.1)
    return living


def one_run(target: list[str], seed: int) -> tuple[dict, list[str]]:
    """The report, and what was left behind."""
    with tempfile.TemporaryDirectory() as out, tempfile.TemporaryDirectory() as temporary:
        command = [sys.executable, "-m", "sandcert", "run", *target, "--seed", str(seed), "--out", out]
        process = subprocess.Popen(
            command, env=os.environ | {"TMPDIR": temporary}, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        descendants: set[psutil.Process] = set()
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                descendants.update(psutil.Process(process.pid).children(recursive=True))
            time.sleep(1)
        report = json.loads(Path(out, "report.json").read_text())
        left = [*survivors(descendants), *Path(temporary).iterdir(), *report["run"]["left_behind"]]
        return report, list(map(str, left))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=25)
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--busy", action="store_true", help="keep every core busy meanwhile")
    parser.add_argument("target", nargs="+", help="arguments of `sandcert run`")
    options = parser.parse_args()
    seen: dict[str, Counter[str]] = defaultdict(Counter)
    leaks = 0
    with busy_cores() if options.busy else contextlib.nullcontext():
        for seed in range(options.first_seed, options.first_seed + options.runs):
            began = time.monotonic()
            report, left = one_run(options.target, seed)
            leaks += len(left)
            print(
                f"seed {seed}: {report['verdict']} in {time.monotonic() - began:.0f} s; left behind: {left}", flush=True
            )
            for result in report["results"]:
                counts = seen[result["id"]]
                if result["status"] not in counts and (counts or result["status"] != "pass"):
                    print(f"  {result['id']} {result['status']}: {result['reason'][:600]}", flush=True)
                counts[result["status"]] += 1
    unsteady = {name: dict(counts) for name, counts in seen.items() if len(counts) > 1}
    print(f"{options.runs} runs of {len(seen)} requirements; unsteady: {unsteady or 'none'}; left behind: {leaks}")
    sys.exit(1 if unsteady or leaks else 0)


if __name__ == "__main__":
    main()
