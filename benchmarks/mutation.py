"""Do the conformance profiles alone notice when a rule of the reference is changed?

python benchmarks/mutation.py [--jobs N] [MODULE | MUTANT | survivors]...

It needs `pip install '.[mutation]'` and bubblewrap. mutmut makes the mutants, in a copy of the last commit. A mutant is
killed when a case that passes without it no longer passes. mutation-survivors.toml must explain all the others.

Rules are pure, so one recorded run tells which cases a mutant can change at all: those with a call that it answers
differently. Only those are run, the quickest first, on a fresh platform in a process of the mutant's own.
"""

import argparse
import contextlib
import dataclasses
import difflib
import functools
import importlib
import inspect
import multiprocessing
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import threading
import time
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterator, MappingView
from pathlib import Path

from sandcert.contract.discovery import import_tree
from sandcert.engine.bench import Bench
from sandcert.engine.catalogue import catalogue
from sandcert.engine.checks import Interrupted
from sandcert.engine.scenario import definitions
from sandcert.settings import Settings

HERE = Path(__file__).resolve().parent
RULES = "sandcert_reference.rules"
PROFILES = ("tasks", "fleet", "governance")  # no other reaches a rule
GOAL = 0.95
SECONDS_A_MUTANT = 300
SUSPICIOUSLY_SLOW = 10
ORIGINAL = "_mutmut_orig"


def run_in_a_copy() -> int:
    """A mutant of the gate lets an agent out of its folder, so all but the copy is read-only, with no network."""
    from mutmut.mutation.file_mutation import mutate_file_contents

    with tempfile.TemporaryDirectory(prefix="mutation-") as copy, contextlib.chdir(copy):
        commit = subprocess.check_output(
            ["git", "-C", HERE.parent, "archive", "HEAD", "conformance", "reference_impl", "features", "fixtures"]
        )
        subprocess.run(["tar", "x"], input=commit, check=True)
        shutil.move("reference_impl", "src")
        for path in Path("src", *RULES.split(".")).glob("[a-z]*.py"):
            path.write_text(mutate_file_contents(str(path), path.read_text()).code)
        walls = f"--ro-bind / / --dev /dev --bind /proc /proc --bind {copy} {copy} --unshare-net --die-with-parent"
        paths = {"PYTHONPATH": f"{copy}/src:{copy}/conformance", "TMPDIR": copy, "HOME": copy, "MUTATION_COPY": copy}
        command = ["bwrap", *walls.split(), sys.executable, "-u", HERE / "mutation.py", *sys.argv[1:]]
        return subprocess.call(command, env=os.environ | paths)


@functools.cache
def mutants() -> dict[str, dict]:
    """For each mutant's name, mutmut's table of the versions of its function."""
    return {
        f"{module.__name__.removeprefix(RULES + '.')}.{name}": table
        for module in import_tree(RULES)
        for table in vars(module).values()
        if isinstance(table, dict) and ORIGINAL in table
        for name in table
        if name != ORIGINAL
    }


@functools.cache
def cases(*profiles: str) -> dict:
    """Each row of an outline as a requirement of its own."""
    return {
        f"{each.id}/{row}": dataclasses.replace(each, id=f"{each.id}/{row}", cases=(case,))
        for each in catalogue(profiles)
        for row, case in enumerate(each.cases, 1)
    }


def outcome(function, call: bytes) -> tuple:
    """All that a caller can see, since some rules change their arguments."""
    args, kwargs = pickle.loads(call)
    try:
        return function(*args, **kwargs), args, kwargs
    except Exception as error:
        return type(error), str(error), args, kwargs


def survey(profile: str, names: list[str]) -> dict[str, list[tuple[float, str]]]:
    """Run a profile unmutated. For each mutant, the cases that it can change, with their seconds."""
    calls, reach, seconds, running = defaultdict(lambda: defaultdict(set)), defaultdict(list), {}, ""

    def record(original, *args, **kwargs):
        args = [list(each) if isinstance(each, Iterator | MappingView) else each for each in args]
        calls[original][pickle.dumps((args, kwargs))].add(running)
        return original(*args, **kwargs)

    originals = {name: mutants()[name][ORIGINAL] for name in names}
    for name in names:
        mutants()[name][ORIGINAL] = functools.partial(record, originals[name])
    with Bench(Settings(reference=True)) as bench:
        for running, case in cases(profile).items():
            result = bench.result(case)
            if result.status != "pass":
                raise RuntimeError(f"{running} does not pass unmutated: {result.reason}")
            seconds[running] = result.cases[0].seconds
    for name in names:
        mutants()[name][ORIGINAL] = originals[name]
    sound = functools.cache(outcome)
    for name, original in originals.items():
        changed: set[str] = set()
        for call, callers in calls[original].items():
            if not callers <= changed and outcome(version(name), call) != sound(original, call):
                changed |= callers
        reach[name] = [(seconds[each], each) for each in changed]
    return reach


def version(name: str):
    return mutants()[name][name.partition(".")[2]]


def first_to_fail(name: str, ids: list[str]) -> str | None:
    """With no name, nothing is mutated. Running out of time is no kill."""
    trampoline = importlib.import_module("mutmut.mutation.trampoline")
    trampoline.set_mutant_under_test(name and f"{RULES}.{name}")
    with contextlib.suppress(Interrupted), Bench(Settings(reference=True)) as bench:
        limit = threading.Timer(SECONDS_A_MUTANT, bench.stop)
        limit.start()
        try:
            for each in ids:
                case = cases(*PROFILES)[each]
                result = bench.result(case)
                if result.status != "pass" and result.cases[0].seconds > SUSPICIOUSLY_SLOW:  # a busy machine?
                    result = bench.result(dataclasses.replace(case, id=f"{each} again"))
                if result.status != "pass":
                    return each
        finally:
            limit.cancel()
    return None


def judge(work: tuple[str, list[str]]) -> tuple[str, str | None]:
    return work[0], first_to_fail(*work)


def in_turn(reached: list[tuple[float, str]]) -> list[str]:
    """The quickest row of each requirement before any second row."""
    rows: Counter[str] = Counter()
    ranked = []
    for seconds, each in sorted(reached):
        rows[each.partition("/")[0]] += 1
        ranked.append((seconds * rows[each.partition("/")[0]], each))
    return [each for _, each in sorted(ranked)]


def change(name: str) -> str:
    before, after = (inspect.getsource(each).splitlines()[1:] for each in (mutants()[name][ORIGINAL], version(name)))
    return "".join(f"\n    {line[0]} {line[1:].strip()}" for line in difflib.ndiff(before, after) if line[0] in "+-")


def measure(wanted: list[str], jobs: int) -> int:
    listed = tomllib.loads((HERE / "mutation-survivors.toml").read_text()).get("survivors", [])
    kinds = {name: group["kind"] for group in listed for name in group["mutants"]}
    asked = {*wanted, *(kinds if "survivors" in wanted else ())}
    names = [name for name in mutants() if not wanted or asked & {name, name.partition(".")[0]}]
    if unknown := {*asked, *kinds} - {"survivors", *mutants(), *(name.partition(".")[0] for name in mutants())}:
        sys.exit(f"no such mutant or module: {', '.join(sorted(unknown))}")
    began = time.monotonic()
    for profile in PROFILES:
        definitions(profile)
    import_tree("sandcert.properties")
    first_to_fail("", [next(iter(cases(*PROFILES)))])  # imports the rest once, for all the forks
    with multiprocessing.get_context("fork").Pool(jobs, maxtasksperchild=1) as pool:
        surveys = pool.starmap(survey, [(profile, names) for profile in PROFILES], chunksize=1)
        print(f"{len(cases(*PROFILES))} cases pass unmutated ({time.monotonic() - began:.0f} s)")
        work = {name: in_turn([case for each in surveys for case in each[name]]) for name in names}
        killers = {}
        for name, killer in pool.imap_unordered(judge, [each for each in work.items() if each[1]]):
            killers[name] = killer
            print(f"{name}: {killer or 'survived'} ({time.monotonic() - began:.0f} s)", file=sys.stderr)
        if false := pool.apply(first_to_fail, ("", sorted(set(filter(None, killers.values()))))):
            sys.exit(f"{false} fails unmutated, so its kills prove nothing")
    survivors = [name for name in names if not killers.get(name)]
    problems = [f"unexplained survivor {name}{change(name)}" for name in survivors if name not in kinds]
    problems += [f"{name} is listed, but {killers[name]} kills it" for name in kinds if killers.get(name)]
    killed = len(names) - len(survivors)
    print(*problems, f"killed {killed} of {len(names)} ({killed / len(names):.1%})", sep="\n")
    print(f"survivors: {dict(Counter(kinds.get(name, 'unexplained') for name in survivors))}")
    print(f"{time.monotonic() - began:.0f} s")
    return int(bool(problems) or (not wanted and killed < GOAL * len(names)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", help="such as gate, gate.x_holds__mutmut_1 or survivors; default: all")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    sys.exit(measure(options.names, options.jobs) if "MUTATION_COPY" in os.environ else run_in_a_copy())
