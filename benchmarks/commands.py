"""Wall time and peak memory of the commands, as a user runs them: python benchmarks/commands.py [--docker IMAGE]"""

import argparse
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SANDCERT = Path(sys.executable).with_name("sandcert")
# Later commands read what earlier ones wrote. The full report is over ten times the size of the small one.
COMMANDS = [
    "--help",
    "list",
    "explain EXEC-001",
    "run --reference --only EXEC-001",
    "run --reference --only SESSION-001",
    "run --reference --profile launch",
    "run --reference --profile files --out small --sign-key key.pem",
    "run --reference --out full --sign-key key.pem",
    "verify-report small --key key.pub",
    "verify-report full --key key.pub",
    "compare small small --html small.html",
    "compare full full --html full.html",
    "baseline full --owner o --reason r",
]


def measure(arguments: str, folder: str) -> tuple[float, float, int]:
    """Seconds, megabytes of the largest process, and exit status."""
    began = time.perf_counter()
    process = subprocess.Popen(
        [SANDCERT, *shlex.split(arguments)], cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    return time.perf_counter() - began, usage.ru_maxrss * 1024 / 1e6, os.waitstatus_to_exitcode(status)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--docker", metavar="IMAGE", help="also time the Docker driver")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    docker = [f"run --sandbox docker:{options.docker}{more}" for more in (" --only EXEC-003", " --profile launch", "")]
    with tempfile.TemporaryDirectory() as folder:
        keys = "openssl genpkey -algorithm ed25519 -out key.pem && openssl pkey -in key.pem -pubout -out key.pub"
        subprocess.run(keys, shell=True, cwd=folder, check=True)
        print("| sandcert ... | median seconds | peak MB | exit |\n|---|---|---|---|")
        for arguments in COMMANDS + (docker if options.docker else []):
            seconds, megabytes, exits = zip(*(measure(arguments, folder) for _ in range(options.runs)), strict=True)
            print(
                f"| `{arguments}` | {statistics.median(seconds):.2f} | {max(megabytes):.0f} | {max(exits)} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
