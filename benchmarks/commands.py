"""Wall time and peak memory of every command, as a user runs it, on a small input and on one ten times as large.

python benchmarks/commands.py [--runs N] [--docker IMAGE] [COMMAND...]
"""

import argparse
import json
import os
import random
import shlex
import ssl
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

SANDCERT = Path(sys.executable).with_name("sandcert")
SIZES = {"small": 1, "large": 10}
TEAM = "BENCHMARK1"
READY = b"http://"  # what a server prints once it listens
FIXED = [
    "--help",
    "init {run}",
    "canary --port 0",
    "serve --port 0 --testing",
    "run --reference --only EXEC-001",
    "run --reference --only SESSION-001",
    "run --reference --profile launch",
]
# In a folder for each size. Later commands read what earlier ones wrote.
SIZED = {
    "list {profiles}": "`files`; all",
    "explain {family}": "1 requirement; a family",
    "selftest --only {ids}": "5 requirements; 50",
    "run --reference {profiles} --shard 1/1 --out part": "`files`; all",
    "merge part --out report --sign-key ../key.pem": "those reports",
    "verify-report report --key ../key.pub": "those reports",
    "compare report report --html page.html": "those reports",
    "baseline report --owner o --reason r": "those reports",
    "plan tasks.json": "300 tasks; 3,000",
    "manifest baseline task": "1,000 files of 20 kB; 10,000",
    "manifest write task --task-id t --owner operator:rota --sandbox-id s": "as many again",
    "run --evidence task": "that folder",
    f"verify-mac tool --team {TEAM} --trust-root root.pem": "20 MB; 200 MB",
}
ON_DOCKER = ["--only EXEC-003", "--profile launch", ""]


def make_inputs(folder: Path, size: int) -> dict[str, str]:
    """Write the files, and return the arguments that depend on the size."""
    from sandcert.engine.catalogue import catalogue
    from sandcert.fixtures.mac import Authority, signed

    chance, authority = random.Random(size), Authority()
    for part in ("workspace", "artifacts"):
        for number in range(1000 * size):
            path = folder / "task" / part / str(number // 100) / f"{part}-{number}.bin"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(chance.randbytes(20_000))
    event = {"seq": 0, "kind": "result", "text": "ok", "task_id": "t"}
    (folder / "task" / "session.jsonl").write_text(json.dumps(event) + "\n")
    facts = dict.fromkeys(("inputs_reproducible", "dependencies_restorable", "only_deliverables", "unattended"), True)
    tasks = [{"name": f"task {n}", "duration": f"{chance.randint(1, 600)} min", **facts} for n in range(300 * size)]
    team = {"sandbox_lifetime": "1h", "artifact_return_reliable": True, "permission_control_reliable": True}
    (folder / "tasks.json").write_text(json.dumps(team | {"tasks": tasks}))
    (folder / "tool").write_bytes(signed(authority.identity(TEAM), payload=chance.randbytes(20_000_000 * size)))
    (folder / "root.pem").write_text(ssl.DER_cert_to_PEM_cert(authority.root_der))
    quick = [each.id for each in catalogue() if not each.slow]
    return {
        "profiles": "--profile files" if size == 1 else "",
        "family": "EXEC-001" if size == 1 else "EXEC",
        "ids": ",".join(random.Random(0).sample(quick, 50)[: 5 * size]),
    }


def measure(arguments: str, folder: Path) -> tuple[float, float, int]:
    """Seconds until it ends or listens, megabytes of the largest process, and exit status."""
    began, words = time.perf_counter(), shlex.split(arguments)
    variables = os.environ | {"SANDCERT_CANARY_TOKEN": "made-up-for-the-benchmark"}
    with subprocess.Popen(
        [SANDCERT, *words], cwd=folder, env=variables, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        listens = any("--port" in words and READY in line for line in process.stdout)
        ready = time.perf_counter()
        if listens:
            process.terminate()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = (ready if listens else time.perf_counter()) - began
    return seconds, usage.ru_maxrss * 1024 / 1e6, 0 if listens else os.waitstatus_to_exitcode(status)


def cell(arguments: str, folder: Path, runs: int, **values: str) -> str:
    measured = [measure(arguments.format(run=run, **values), folder) for run in range(runs)]
    seconds, megabytes, exits = zip(*measured, strict=True)
    return f"{statistics.median(seconds):.2f} s, {max(megabytes):.0f} MB" + (f", exit {max(exits)}" * any(exits))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("commands", nargs="*", help="only those that start with these words")
    parser.add_argument("--docker", metavar="IMAGE", help="also time whole runs on Docker")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    docker = [f"run --sandbox docker:{options.docker} {more}".strip() for more in ON_DOCKER if options.docker]
    wanted = tuple(options.commands) or ""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        keys = "openssl genpkey -algorithm ed25519 -out key.pem && openssl pkey -in key.pem -pubout -out key.pub"
        subprocess.run(keys, shell=True, cwd=folder, check=True)
        for arguments in (each for each in FIXED + docker if each.startswith(wanted)):
            print(f"| `{arguments}` | | {cell(arguments, folder, options.runs)} | |", flush=True)
        # In a process of its own: Linux counts the peak memory of this one towards each child's.
        with ProcessPoolExecutor(1) as apart:
            values = {name: apart.submit(make_inputs, folder / name, size).result() for name, size in SIZES.items()}
        for arguments in (each for each in SIZED if each.startswith(wanted)):
            cells = (cell(arguments, folder / name, options.runs, **values[name]) for name in SIZES)
            print(f"| `{arguments}` | {SIZED[arguments]} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
