"""Seeded mutation of Mac products. For a longer run under a memory cap:

(ulimit -v 600000; PYTHONPATH=tests python -m support.mac_fuzz ROUNDS SEED)
"""

import collections
import random
import sys
import time
from dataclasses import replace

from sandcert.evidence.mac import Policy, verify
from sandcert.fixtures import mac
from support.mac_regions import blobs
from support.mac_samples import sample

EDGES = [0, 1, 0x7F, 0x80, 0xFF, 0xFFFF, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF]


def mutated(data, rng, hot=()):
    """A few changes, most of them within the ranges `hot`."""
    data = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        at = min(rng.choice(rng.choice([*hot, range(len(data) + 1)])), max(len(data) - 1, 0))
        choice = rng.random()
        if choice < 0.45:
            data[at : at + 1] = rng.randbytes(1)
        elif choice < 0.85:
            data[at & ~3 : (at & ~3) + 4] = rng.choice(EDGES).to_bytes(4, rng.choice(["big", "little"]))
        elif choice < 0.95:
            data[at : at + rng.randint(0, 16)] = rng.randbytes(rng.randint(0, 16))
        else:
            del data[at:]
    return bytes(data)


def targets(authority):
    """By name, a function from a random source to a damaged product."""
    signing = mac.Signing(authority.identity(mac.TEAM))
    rights = {"a": True, "b": ["c", {"d": 1}]}
    thin = mac.thin(replace(signing, algorithms=["sha1", "sha256"], entitlements=rights, der_entitlements=rights))
    parts = blobs(thin)
    hot = [range(280), range(parts["code"].stop, parts["directory"].start + 90), *parts.values()]
    universal, archive = mac.product(authority, "universal"), mac.product(authority, "app")
    app = mac.app(
        mac.Signing(None), {"Resources/a": b"a", "link": mac.Link("Resources/a")}, {"Helpers/h": mac.ad_hoc()}
    )
    ticket = mac.ticket(authority, [app.executable])
    info, seal = app.files["Contents/Info.plist"], app.files["Contents/_CodeSignature/CodeResources"]
    requirement = mac.expression(
        7, 6, 2, "x", 9, 14, 1, b"\x2a\x03", 0, 6, 11, -1, "subject.CN", 2, "x", 10, "k", 1, "v"
    )

    def resigned(info, seal):
        # Anyone can sign ad hoc, so what lies behind a valid hash is hostile too.
        files = {"Info.plist": info, "_CodeSignature/CodeResources": seal}
        files["MacOS/Demo"] = mac.thin(mac.Signing(None, bundle_files={1: info, 3: seal}))
        return mac.zipped(app.files | mac.under("Contents", files))

    def with_blob(name, slot, rng):
        blob = thin[parts[name].start : parts[name].stop]
        content = mutated(blob[8:], rng)
        return mac.thin(mac.Signing(None, raw_blobs={slot: blob[:4] + (len(content) + 8).to_bytes(4) + content}))

    return {
        "thin": lambda rng: mutated(thin, rng, hot),
        "universal": lambda rng: mutated(universal, rng, [range(48)] * 3),
        "zip": lambda rng: mutated(archive, rng, [range(len(archive) - 900, len(archive)), range(80)]),
        "ticket": lambda rng: mac.zipped(app.files | {"Contents/CodeResources": mutated(ticket, rng, [range(16)])}),
        "info": lambda rng: resigned(mutated(info, rng), seal),
        "seal": lambda rng: resigned(info, mutated(seal, rng)),
        "requirement": lambda rng: mac.thin(replace(signing, timestamp=None, requirement=mutated(requirement, rng))),
        "entitlements": lambda rng: with_blob("entitlements", 5, rng),
        "der": lambda rng: with_blob("der", 7, rng),
    }


def main(rounds, seed):
    authority, rng = mac.Authority(), random.Random(seed)
    cases = {name: (make, authority.policy(mac.TEAM)) for name, make in targets(authority).items()}
    real = sample("msal-arm64.node").read_bytes()
    cases["real"] = (lambda rng: mutated(real, rng, [blobs(real)["cms"]] * 9), Policy("UBF8T346G9", "app-store"))
    for name, (make, policy) in cases.items():
        causes, slowest = collections.Counter(), 0
        for _ in range(rounds):
            product, start = make(rng), time.process_time()
            causes[str(verify(product, policy).cause)] += 1
            slowest = max(slowest, time.process_time() - start)
        sys.stdout.write(f"{name}: slowest {slowest:.3f} s, {dict(causes)}\n")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
