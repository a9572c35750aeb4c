"""Decisions on SQLite and PostgreSQL: ingestion over HTTP, searches, and delivery while processes are killed.

python benchmarks/decisions.py [--rows 1000000] [--storm 100000] [--database sqlite|postgresql]
"""

import argparse
import contextlib
import random
import statistics
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx
import psutil

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from sandcert.contract.platform.enrollment import Computer
from sandcert.contract.platform.governance import Decision, DecisionFilter
from sandcert_reference.agent.wire import LARGEST_BATCH, PREFIX, Batch
from support.decision_storm import storm
from support.postgres import postgres_server
from support.server import serving

START = datetime(2027, 1, 1, tzinfo=UTC)
MACHINES = 20


def batch(first, chance):
    """Nearly all are allowed reads, as in life, so that a filter for anything else must skip most rows."""
    return Batch(
        decisions=[
            Decision(
                event_id=f"{number:016x}{chance.getrandbits(64):016x}",
                occurred_at=START + timedelta(milliseconds=number),
                source="exec" if number % 50 == 0 else "path",
                verdict="deny" if number % 999 == 0 else "allow",
                actor="user-0123456789abcdef0123",
                path=f"/home/alice/work/src/module{number % 997}.py",
                access="r",
                reason="inside the work folder",
            )
            for number in range(first, first + LARGEST_BATCH)
        ]
    ).model_dump_json(exclude_defaults=True)


def ingest(name, server, machines, rows):
    chance, seconds, process = random.Random(1), 0.0, psutil.Process(server.process.pid)
    before = sum(process.cpu_times()[:2])
    with httpx.Client(trust_env=False, timeout=300) as client:
        for first in range(0, rows, LARGEST_BATCH):
            body, headers = batch(first, chance), {"Authorization": f"Bearer {chance.choice(machines).credential}"}
            began = time.perf_counter()
            client.post(f"{server.url}{PREFIX}/decisions", content=body, headers=headers).raise_for_status()
            seconds += time.perf_counter() - began
    cpu = sum(process.cpu_times()[:2]) - before
    print(f"{name}: ingested {rows:,} at {rows / seconds:,.0f} a second ({cpu:.1f} s of the server process's CPU)")


def search(name, platform, admin, sandbox_id, rows):
    middle = START + timedelta(milliseconds=rows // 2)
    filters = {
        "no filter": DecisionFilter(),
        "denials": DecisionFilter(verdict="deny"),
        "no match": DecisionFilter(source="pty"),
        "one machine": DecisionFilter(sandbox_id=sandbox_id),
        "its denied commands": DecisionFilter(sandbox_id=sandbox_id, source="exec", verdict="deny"),
        "the older half": DecisionFilter(until=middle),
    }
    deep = platform.decisions.search(admin, DecisionFilter(until=middle)).next
    for label, where, cursor in [*((*each, None) for each in filters.items()), ("a deep page", DecisionFilter(), deep)]:
        times = []
        for _ in range(7):
            began = time.perf_counter()
            platform.decisions.search(admin, where, 100, cursor)
            times.append(1000 * (time.perf_counter() - began))
        print(f"{name}: search, {label}: median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms")


def measure(name, new_database, options):
    if options.rows:
        url = new_database()
        with (
            tempfile.TemporaryDirectory() as data,
            serving("--data", data, *(["--database", url] * bool(url))) as server,
        ):
            platform = server.platform()
            organisation = platform.organisations.create("benchmark")
            admins = [platform.organisations.add_user(organisation, "Root", "admin").id for _ in range(MACHINES)]
            tickets = [platform.enrollment.invite(admin).ticket for admin in admins]
            machines = [platform.enrollment.redeem(ticket, Computer(hostname="pc")) for ticket in tickets]
            ingest(name, server, machines, options.rows)
            search(name, platform, admins[0], machines[0].sandbox_id, options.rows)
    if options.storm:
        with tempfile.TemporaryDirectory() as folder:
            tally = storm(Path(folder), options.storm, options.kills, new_database())
        print(f"{name}: {tally}")
        if tally.lost or tally.doubled:
            sys.exit(1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help=f"a multiple of {LARGEST_BATCH}")
    parser.add_argument("--storm", type=int, default=100_000)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--database", choices=["sqlite", "postgresql"], action="append")
    options = parser.parse_args()
    for name in options.database or ["sqlite", "postgresql"]:
        with contextlib.nullcontext() if name == "sqlite" else postgres_server() as server:
            measure(name, server.new_database if server else lambda: None, options)


if __name__ == "__main__":
    main()
