"""Runs sandcert, langchain-tests and inspect_ai's self_check side by side on the same targets.

It needs a Python that has all three, made outside this folder:

    uv venv ../peers
    uv pip install -p ../peers -e . langchain-tests==1.1.9 deepagents==0.6.12 inspect_ai==0.3.299
    ../peers/bin/python benchmarks/peers/compare.py                   # wall times
    ../peers/bin/python benchmarks/peers/compare.py --faults MODULE   # faults caught

MODULE is a name or a file. It has FAULTS (a name to a function from the sound provider to a faulty one) and AREAS
(a name to exec, files, lifecycle or isolation). A suite catches a fault if a check fails that does not fail on the
sound target. For sandcert only a failed MUST counts, and within exec and files only one of those two profiles. For
a peer any failure, error or hang counts. Times are of the whole process, start-up included.
"""

import argparse
import importlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from xml.etree import ElementTree

from sandcert.drivers import open_sandbox

HERE = Path(__file__).resolve().parent
TESTS = HERE.parent.parent / "tests"
FAST, SLOW = "py:support.sound:core_only", "py:support.sound:slow"
PEERS = {"langchain-tests": "langchain_suite.py", "inspect_ai": "inspect_suite.py"}
SHARED_SCOPE = ("exec", "files")
PROFILES = (*SHARED_SCOPE, "lifecycle", "isolation")
LONGEST_RUN = 540


@dataclass(frozen=True)
class Run:
    seconds: float
    checks: int
    failed: dict[str, str]
    """Each failed check, and for sandcert its profile."""


def timed(arguments, folder, variables):
    paths = [HERE, TESTS, *sys.path[:1], *filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))]
    variables = os.environ | variables | {"PYTHONPATH": os.pathsep.join(str(Path(each).resolve()) for each in paths)}
    began = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-m", *map(str, arguments)],
        cwd=folder,
        env=variables,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ) as process:
        try:
            process.wait(LONGEST_RUN)
        except subprocess.TimeoutExpired:
            process.kill()
    return time.perf_counter() - began


def run_sandcert(variables, profiles=PROFILES):
    with tempfile.TemporaryDirectory() as folder:
        chosen = [word for profile in profiles for word in ("--profile", profile)]
        command = ["sandcert", "run", "--sandbox", "py:peers_target:provider", *chosen, "--out", "out"]
        seconds = timed(command, folder, variables)
        report = Path(folder, "out", "report.json")
        results = json.loads(report.read_text())["results"] if report.exists() else []
    failed = {each["id"]: each["profile"] for each in results if (each["status"], each["level"]) == ("fail", "MUST")}
    return Run(seconds, sum(each["status"] in ("pass", "fail") for each in results), failed)


def run_peer(peer, variables, known_failures=None):
    """Given the sound target's failures, it leaves those out and stops at the first other one."""
    options = [
        "-c",
        os.devnull,
        "-p",
        "asyncio",
        "-p",
        "peers_skip",
        "-p",
        "no:cacheprovider",
        "--asyncio-mode=auto",
        "--tb=no",
    ]
    if known_failures is not None:
        options += ["-x"]
        variables = variables | {"PEERS_SKIP": " ".join(known_failures)}
    with tempfile.TemporaryDirectory() as folder:
        command = ["pytest", HERE / PEERS[peer], *options, "--junitxml=junit.xml"]
        seconds = timed(command, folder, variables | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"})
        report = Path(folder, "junit.xml")
        if not report.exists():
            return Run(seconds, 0, {"(no end)": ""})
        cases = list(ElementTree.parse(report).iter("testcase"))
    failed = {case.get("name"): "" for case in cases if any(part.tag in ("failure", "error") for part in case)}
    return Run(seconds, len(cases), failed)


def run_suite(suite, variables, profiles=PROFILES):
    return run_sandcert(variables, profiles) if suite == "sandcert" else run_peer(suite, variables)


def sound_run(suite, target, profiles=PROFILES):
    run = run_suite(suite, {"PEERS_TARGET": target}, profiles)
    if run.checks <= 2 * len(run.failed):
        sys.exit(f"{suite} does not work on the sound target {target}: {len(run.failed)} of {run.checks} checks failed")
    return run


def compare_times(fast, slow, repeats):
    print("| target | suite | checks | failed | median s | range s |\n|---|---|---|---|---|---|")
    ratios = []
    for name, target, profiles in (("fast", fast, SHARED_SCOPE), ("slow", slow, PROFILES)):
        rounds = [{suite: sound_run(suite, target, profiles) for suite in ("sandcert", *PEERS)} for _ in range(repeats)]
        medians = {}
        for suite, last in rounds[-1].items():
            times = [each[suite].seconds for each in rounds]
            medians[suite] = statistics.median(times)
            spread = f"{min(times):.1f} to {max(times):.1f}"
            print(f"| {name} | {suite} | {last.checks} | {len(last.failed)} | {medians[suite]:.1f} | {spread} |")
        ratio = medians["sandcert"] / min(medians[peer] for peer in PEERS)
        ratios.append(f"On the {name} target, {', '.join(profiles)} take {ratio:.2f} of the faster peer's time.")
    print("", *ratios, sep="\n")


def load_faults(name):
    if name.endswith(".py"):
        folder, name = Path(name).resolve().parent, Path(name).stem
    else:
        folder = Path.cwd()
    sys.path[:0] = [str(folder), str(TESTS)]
    return importlib.import_module(name)


def try_out(fault, name, target):
    """A fault that cannot even make a sandbox would pass for one that every check catches."""
    sound = open_sandbox(target)
    try:
        fault(sound).create(lifetime=10, network=False)
    except Exception as error:
        sys.exit(f"the fault {name} cannot create a sandbox on {target}: {error!r}")
    finally:
        getattr(sound, "close", lambda: None)()


def compare_detection(module, target, only, jobs):
    faults, found = only or list(module.FAULTS), {}
    for fault in faults:
        try_out(module.FAULTS[fault], fault, target)
    sound = {suite: sound_run(suite, target).failed for suite in ("sandcert", *PEERS)}
    for suite, failed in sound.items():
        print(f"{suite} on the sound target fails: {', '.join(failed) or 'nothing'}")

    def new_failures(fault):
        variables = {"PEERS_TARGET": target, "PEERS_FAULTS": module.__name__, "PEERS_FAULT": fault}
        runs = {"sandcert": run_sandcert(variables)} | {peer: run_peer(peer, variables, sound[peer]) for peer in PEERS}
        return {suite: {k: v for k, v in run.failed.items() if k not in sound[suite]} for suite, run in runs.items()}

    print(f"\n| fault | area | {' | '.join(sound)} |\n|---|---|---|---|---|")
    with ThreadPoolExecutor(jobs) as pool:
        for fault, by_suite in zip(faults, pool.map(new_failures, faults), strict=True):
            found[fault] = by_suite
            cells = (", ".join(list(failed)[:3]) or "missed" for failed in by_suite.values())
            print(f"| {fault} | {module.AREAS[fault]} | {' | '.join(cells)} |", flush=True)
    print(f"\n| scope | faults | {' | '.join(sound)} | times the better peer |\n|---|---|---|---|---|---|")
    for scope, areas in (("overall", PROFILES), ("exec and files", SHARED_SCOPE)):
        within = [found[fault] for fault in faults if module.AREAS[fault] in areas]
        ours = sum(any(profile in areas for profile in each["sandcert"].values()) for each in within)
        theirs = [sum(bool(each[peer]) for each in within) for peer in PEERS]
        ratio = f"{ours / max(theirs):.2f}" if any(theirs) else "-"
        print(f"| {scope} | {len(within)} | {ours} | {' | '.join(map(str, theirs))} | {ratio} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--faults", metavar="MODULE", help="count the faults caught, in place of timing")
    parser.add_argument("--only", nargs="+", metavar="FAULT", help="only these of the module's faults")
    parser.add_argument("--jobs", type=int, default=1, help="faults tried at a time")
    parser.add_argument("--target", default=FAST, help="the fast sound target; langchain-tests needs python3 in it")
    parser.add_argument("--slow-target", default=SLOW)
    parser.add_argument("--repeats", type=int, default=3, help="timed runs of each suite")
    options = parser.parse_args()
    print(", ".join(f"{name} {version(name)}" for name in ("sandcert", *PEERS, "deepagents")), end="\n\n")
    if options.faults:
        compare_detection(load_faults(options.faults), options.target, options.only, options.jobs)
    else:
        compare_times(options.target, options.slow_target, options.repeats)


if __name__ == "__main__":
    main()
