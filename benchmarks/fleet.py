"""The reference fleet at 1,000 and 100,000 sandboxes on both databases, and 64 redemptions at once on two replicas.

python benchmarks/fleet.py [--only scale|race] [--rounds N]
"""

import argparse
import random
import signal
import statistics
import sys
import tempfile
import time
from collections import Counter
from datetime import timedelta
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from sandcert.contract.platform.routing import Orchestrator
from sandcert_reference.fleet.registry import credential_hash
from sandcert_reference.store.fleet import sandboxes, users
from support.fleet import LAPTOP, open_platform, race_to_redeem, two_replicas
from support.postgres import postgres_server

SIZES = (1_000, 100_000)
SAMPLES = 500


def populate(platform, size):
    """One organisation, the worst case for its indexes, with a user and an online machine for each number."""
    organisation, now = platform.organisations.create("Acme"), platform.clock.now()
    platform.clock.hold(now)
    person = {"organisation": organisation, "role": "member", "name": "someone", "provider": "local"}
    machine = {"organisation": organisation, "mode": "user_sandbox", "kind": "agent_direct", "status": "online"}
    machine |= {"computer": LAPTOP.model_dump(), "last_heartbeat": now}

    def row(n):
        hashed = credential_hash(f"credential-{n}")
        return machine | {"id": hashed[:24], "name": hashed[24:48], "user_id": f"user-{n}", "credential_hash": hashed}

    with platform.site.database.write() as connection:
        connection.execute(users.insert(), [person | {"id": f"user-{n}"} for n in range(size)])
        connection.execute(sandboxes.insert(), [row(n) for n in range(size)])
        if not platform.site.database.is_sqlite:  # as autovacuum would have by now
            connection.exec_driver_sql("ANALYZE")
    return platform.organisations.add_user(organisation, "Ada", "admin").id


def seconds(call, *arguments):
    began = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - began


def calls(platform, admin):
    def decide(n):
        routing, caller = platform.routing, platform.organisations.user(f"user-{n}")
        routing.judge(caller, Orchestrator(), routing.named(caller, Orchestrator()))

    return {
        "routing decision": decide,
        "routing decision and its audit row": lambda n: platform.routing.route(f"user-{n}", Orchestrator()),
        "heartbeat": lambda n: platform.heartbeats.beat(f"credential-{n}"),
        "a page of 50 from the middle": lambda n: platform.inventory.sandboxes(admin, "all", "8"),
    }


def sweep(platform, size, share):
    """Seconds for a sweep that finds this share of the machines silent."""
    silent = sandboxes.update().where(sandboxes.c.id < f"{min(int(share * 0x10000), 0xFFFF):04x}g")
    with platform.site.database.write() as connection:
        connection.execute(sandboxes.update().where(sandboxes.c.status == "offline"), {"status": "online"})
        marked = connection.execute(silent, {"last_heartbeat": platform.clock.now() - timedelta(hours=1)}).rowcount
    began = time.perf_counter()
    assert platform.heartbeats.sweep() == marked >= share * size / 2
    return time.perf_counter() - began


def scale(name, folder, new_database):
    small, large = SIZES
    with (
        open_platform(folder / "small", new_database()) as few,
        open_platform(folder / "large", new_database()) as many,
    ):
        work = [calls(platform, populate(platform, size)) for platform, size in zip((few, many), SIZES, strict=True)]
        print(f"\n{few.site.database.version}: median ms at {small:,} and {large:,} sandboxes")
        pick, met = random.Random(0), True
        for label in work[0]:
            # In turns, so that a busy moment costs both sizes alike.
            pairs = [
                [seconds(each[label], pick.randrange(size)) for each, size in zip(work, SIZES, strict=True)]
                for _ in range(SAMPLES)
            ]
            low, high = (statistics.median(column) for column in zip(*pairs, strict=True))
            print(f"  {label:36} {low * 1000:7.2f} {high * 1000:7.2f}   {high / low:.2f} times")
            met &= high <= 2 * low or not label.startswith("routing")
        for share in (0.01, 1):
            taken = sweep(many, large, share)
            print(f"  sweep of {large:,}, {share:4.0%} silent {taken * 1000:21.0f}")
            met &= taken < 1
        print(f"  {name}: routing at most twice as slow, and each sweep under 1 s: {'met' if met else 'MISSED'}")
    return met


def race(folder, database_url, rounds):
    with two_replicas(folder, database_url) as replicas:
        organisation, began = replicas[0].organisations.create("Acme"), time.perf_counter()
        winners = Counter()
        for done in range(1, rounds + 1):
            winners[race_to_redeem(replicas, organisation, 64)["won"]] += 1
            if done % 10 == 0:
                print(f"one winner in {winners[1]} of {done} rounds so far", file=sys.stderr)
    took = time.perf_counter() - began
    print(f"\n64 redemptions at once on two replicas: one winner in {winners[1]} of {rounds} rounds, in {took:.0f} s")
    return winners[1] == rounds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["scale", "race"])
    parser.add_argument("--rounds", type=int, default=100)
    options, met = parser.parse_args(), []
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped
    with tempfile.TemporaryDirectory() as folder, postgres_server() as server:
        if options.only != "race":
            met.append(scale("SQLite", Path(folder, "sqlite"), lambda: None))
            met.append(scale("PostgreSQL", Path(folder, "postgresql"), server.new_database))
        if options.only != "scale":
            met.append(race(Path(folder, "replicas"), server.new_database(), options.rounds))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
