"""Each list of the console over HTTP, with 100,000 sandboxes, a million decisions and 200,000 audit events.

python benchmarks/console.py [--only sqlite|postgresql]
"""

import argparse
import contextlib
import statistics
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psutil
import sqlalchemy as sa

from fleet import populate

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from sandcert_reference.store.fleet import audit_log, sandboxes
from sandcert_reference.store.governance import decisions
from support.console import HOME, signed_in
from support.fleet import open_platform
from support.postgres import postgres_server
from support.server import serving

SANDBOXES = 100_000
DECISIONS_EACH, EVENTS_EACH = 10, 2
SAMPLES = 15
TARGET_MS = 200
START = datetime(2026, 1, 1, tzinfo=UTC)


def fill(platform):
    """All in one organisation, the worst case. Neighbouring rows are of different machines: 50 names a page."""
    admin = populate(platform, SANDBOXES)
    organisation = platform.organisations.user(admin).organisation
    with platform.site.database.write() as connection:
        machines = connection.execute(sa.select(sandboxes.c["id", "user_id"])).all()
        events = [
            {"organisation": organisation, "at": START + timedelta(seconds=n), "action": "route", "outcome": "ok"}
            | {"actor": user, "sandbox_id": machine, "detail": "user_sandbox"}
            for n, (machine, user) in enumerate(machines * EVENTS_EACH)
        ]
        connection.execute(audit_log.insert(), events)
        number = sa.func.row_number().over(order_by=sandboxes.c.id)
        for turn in range(DECISIONS_EACH):
            row = {
                "organisation": sandboxes.c.organisation,
                "sandbox_id": sandboxes.c.id,
                "actor": sandboxes.c.user_id,
                "occurred_at": (number + turn * SANDBOXES + int(START.timestamp())) * 1_000_000,
            }
            texts = {"event_id": str(turn), "source": "path" if turn % 3 else "exec", "access": "r", "session": ""}
            texts |= {"verdict": "allow" if turn else "deny", "path": "/home/someone/work/report.txt"}
            texts |= {"reason": "inside the work folder", "matched_command": ""}
            row |= {name: sa.literal(text) for name, text in texts.items()}
            connection.execute(decisions.insert().from_select(list(row), sa.select(*row.values())))
        if not platform.site.database.is_sqlite:  # as autovacuum would have by now
            connection.exec_driver_sql("ANALYZE")
    for n in range(60):
        platform.dedicated.create(admin, f"build-{n}", "agent_direct")
    return admin, machines[len(machines) // 2]


def lists(machine):
    """Each list's address, and the number of rows that it must show."""
    middle = int((START.timestamp() + SANDBOXES * DECISIONS_EACH // 2) * 1_000_000)
    return {
        "My sandbox": ("", 0),
        "Dedicated": ("/dedicated", 50),
        "All": ("/all", 50),
        "All, from the middle": ("/all?cursor=8", 50),
        "Platform audit": ("/audit", 50),
        "Platform audit, from the middle": (f"/audit?cursor={SANDBOXES}", 50),
        "Platform audit, one sandbox": (f"/audit?sandbox_id={machine.id}", EVENTS_EACH),
        "Platform audit, one user and action": (f"/audit?actor={machine.user_id}&action=route", EVENTS_EACH),
        "Platform audit, the oldest hour": ("/audit?until=2026-01-01T01:00", 50),
        "Platform audit, an outcome that never occurs": ("/audit?outcome=refused", 0),
        "AI decisions": ("/decisions", 50),
        "AI decisions, from the middle": (f"/decisions?cursor={middle}.1", 50),
        "AI decisions, denials": ("/decisions?verdict=deny", 50),
        "AI decisions, one sandbox": (f"/decisions?sandbox_id={machine.id}", DECISIONS_EACH),
        "AI decisions, the oldest hour": ("/decisions?until=2026-01-01T01:00", 50),
        "AI decisions, a kind that never occurs": ("/decisions?source=pty", 0),
    }


def measure(name, database_url):
    """Returns the slowest median, in milliseconds."""
    with tempfile.TemporaryDirectory() as folder:
        with open_platform(Path(folder), database_url) as platform:
            admin, machine = fill(platform)
        options = ["--data", folder, *(["--database", database_url] if database_url else [])]
        with serving(*options, testing=False) as server, contextlib.closing(signed_in(server, admin)) as web:
            print(f"\n| {name} | median, ms | slowest, ms | server's CPU, ms |\n|---|---|---|---|")
            process, medians = psutil.Process(server.process.pid), []
            for title, (address, rows) in lists(machine).items():
                times, cpu = [], sum(process.cpu_times()[:2])
                for _ in range(SAMPLES):
                    began = time.perf_counter()
                    page = web.get(HOME + address).raise_for_status().text
                    times.append(1000 * (time.perf_counter() - began))
                    assert page.partition("<tbody>")[2].count("<tr>") == rows, title
                cpu = 1000 * (sum(process.cpu_times()[:2]) - cpu) / SAMPLES
                medians.append(statistics.median(times))
                print(f"| {title} | {medians[-1]:.0f} | {max(times):.0f} | {cpu:.0f} |", flush=True)
    return max(medians)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["sqlite", "postgresql"])
    only, slowest = parser.parse_args().only, 0
    if only != "postgresql":
        slowest = measure("SQLite", None)
    if only != "sqlite":
        with postgres_server() as postgres:
            slowest = max(slowest, measure("PostgreSQL", postgres.new_database()))
    print(f"\nThe slowest median is {slowest:.0f} ms; the target is under {TARGET_MS} ms.")
    sys.exit(slowest >= TARGET_MS)


if __name__ == "__main__":
    main()
