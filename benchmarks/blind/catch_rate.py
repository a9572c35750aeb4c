"""How many of a blind set's faults does sandcert catch?  python benchmarks/blind/catch_rate.py round1 [FAULT...]

A fault is caught if a MUST fails. Its own profile runs first, and the others for that kind of target only if that one
misses it. The sound targets underneath fail nothing, which CI checks.
"""

import argparse
import importlib
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from sandcert.drivers import reference
from sandcert.engine.requirement import PROFILES

HERE = Path(__file__).resolve().parent


def _fault():
    return importlib.import_module(os.environ["BLIND_SET"]).FAULTS[os.environ["BLIND_FAULT"]]


def sandbox():
    return _fault()(reference.provider())


def platform():
    from sandcert_reference.platform import ReferencePlatform

    return _fault()(ReferencePlatform(Path("platform"), reference.provider(), testing=True))


def failures(name: str, fault: str, profiles: list[str]) -> list[dict]:
    kind = PROFILES[profiles[0]]
    command = ["run", f"--{kind}", f"py:catch_rate:{kind}", "--profile", ",".join(profiles), "--out", "out"]
    variables = os.environ | {"PYTHONPATH": str(HERE), "BLIND_SET": name, "BLIND_FAULT": fault}
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, "-m", "sandcert", *command], cwd=folder, env=variables, capture_output=True)
        results = json.loads(Path(folder, "out", "report.json").read_text())["results"]
    return [each for each in results if each["status"] == "fail"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("set")
    parser.add_argument("faults", nargs="*")
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    areas = importlib.import_module(options.set).AREAS

    def is_caught(fault: str) -> bool:
        own = areas[fault]
        failed = failures(options.set, fault, [own])
        if not any(each["level"] == "MUST" for each in failed):
            failed += failures(
                options.set, fault, [name for name in PROFILES if name != own and PROFILES[name] == PROFILES[own]]
            )
        musts = [each["id"] for each in failed if each["level"] == "MUST"]
        shown = ", ".join(musts[:5]) or f"MISSED (failed SHOULDs: {[each['id'] for each in failed]})"
        print(f"| {fault} | {own} | {shown} |", flush=True)
        return bool(musts)

    with ThreadPoolExecutor(options.jobs) as pool:
        caught = list(pool.map(is_caught, options.faults or areas))
    print(f"caught {sum(caught)} of {len(caught)}")


if __name__ == "__main__":
    main()
