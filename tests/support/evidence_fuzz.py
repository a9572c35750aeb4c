"""Seeded mutation of manifests, logs, archives and task lists, and bombs, under a memory cap. For a longer run:

PYTHONPATH=tests python -m support.evidence_fuzz ROUNDS SEED
"""

import contextlib
import gzip
import io
import json
import random
import resource
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

import tomli_w
import zstandard

from sandcert import UsageError
from sandcert.evidence import limits, packed
from sandcert.evidence.documents import Malformed, parse
from sandcert.evidence.session_log import read_log
from sandcert.evidence.task import DOCUMENTS
from sandcert.fixtures.evidence import GOOD
from sandcert.planning import plain_yaml
from sandcert.planning.advice import plan
from sandcert.planning.task_list import read_task_list
from support.mac_fuzz import mutated

ROOT, TASK = Path(__file__).parents[2], GOOD / "fix-rounding"
HEADROOM = 200 << 20
ODD = [None, True, -1, 1e308, 10**30, "", "\ud800", "x" * 5000, [], [[]], {}, {"": {}}]


def odd_value(data, rng):
    """Still JSON lines, with one value of another type."""
    records = [json.loads(line) for line in data.splitlines()]
    holder = records
    while True:
        key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if not holder[key] or not isinstance(holder[key], dict | list) or rng.random() < 0.2:
            holder[key] = rng.choice(ODD)
            return "".join(json.dumps(each) + "\n" for each in records).encode()
        holder = holder[key]


def zipped(data):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("member", data)
    return buffer.getvalue()


def log(data):
    return read_log(io.BytesIO(data), lambda event: None)


def members(data):
    packed.members(io.BytesIO(data), len(data))


def layers(data):
    packed.look_inside(io.BytesIO(data), packed.Budget(len(data)), lambda chunks: sum(map(len, chunks)))


def parsers(folder):
    def planner(suffix):
        def run(data):
            (folder / f"tasks.{suffix}").write_bytes(data)
            plan(read_task_list(folder / f"tasks.{suffix}"))

        return run

    for model, name in DOCUMENTS.items():
        line = json.dumps(json.loads((TASK / name).read_bytes())).encode()
        yield (lambda data, model=model: parse(model, data)), line, [mutated, odd_value]
    yield log, (TASK / "session.jsonl").read_bytes(), [mutated, odd_value]
    for path in sorted((ROOT / "tests/harness/logs").glob("*.zstd")):
        yield log, path.read_bytes(), [mutated]
        yield log, zstandard.open(path).read(), [mutated, odd_value]
    archive = (TASK / "artifacts/changes.tar.gz").read_bytes()
    for data in (archive, gzip.decompress(archive)[:3072], zipped(archive), zstandard.compress(zipped(archive))):
        yield members, data, [mutated]
        yield layers, data, [mutated]
    text = (ROOT / "docs/examples/tasks.yaml").read_text()
    yield planner("yaml"), text.encode(), [mutated]
    yield planner("toml"), tomli_w.dumps(plain_yaml.load(text)).encode(), [mutated]
    yield planner("json"), json.dumps(plain_yaml.load(text)).encode(), [mutated, odd_value]


def bombs():
    """Each parser, a bomb, and words of its refusal."""
    header = tarfile.TarInfo("name")
    header.type, header.size = tarfile.XHDTYPE, 1 << 32
    member = tarfile.TarInfo("name")
    member.size = 1 << 32
    zeros = gzip.compress(bytes(limits.MIB)) * 140
    nested = b"core"
    for _ in range(20):
        nested = zipped(nested)
    yield members, gzip.compress(header.tobuf()) + zeros, "header or directory"
    yield members, gzip.compress(member.tobuf()) + zeros, "unpacks to over"
    yield layers, zeros, "unpacks to over"
    yield layers, zipped(zeros), "unpacks to over"
    yield layers, nested, "layers deep"
    yield log, zstandard.compress(bytes(limits.MIB)) * 4000, "longer than the limit"
    yield log, zstandard.compress(b"\n" * limits.MIB) * 4000, "unpacks to over"
    yield log, b"[" * 100_000 + b"\n", "nested too deeply"
    yield log, b"[" + b"[]," * 5_000_000 + b"[]]\n", "lists and objects"


def main(rounds, seed):
    rng, tried, all_bombs = random.Random(seed), 0, list(bombs())
    cap = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize() + HEADROOM
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    for parser, bomb, words in all_bombs:
        try:
            said = str(parser(bomb))
        except Malformed as refusal:
            said = str(refusal)
        assert words in said, said
    with tempfile.TemporaryDirectory() as folder:
        for parser, sound, mutations in parsers(Path(folder)):
            for _ in range(rounds):
                with contextlib.suppress(Malformed, UsageError):
                    parser(rng.choice(mutations)(sound, rng))
                tried += 1
    sys.stdout.write(f"{tried} inputs, no crash\n")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
