"""Times each call of the sandbox contract.

python benchmarks/sandbox_calls.py [TARGET]     # default: the reference sandbox
"""

import contextlib
import os
import statistics
import sys
import time

from sandcert.drivers import open_sandbox

MIB = 1 << 20


def measure(name, call, times):
    seconds = []
    for _ in range(times):
        started = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - started)
    print(f"{name:<40} {statistics.median(seconds) * 1000:8.2f} ms (median of {times})")


def open_create_close(target):
    with contextlib.closing(open_sandbox(target)) as provider:
        provider.create(lifetime=60, network=False)


def main(target=None):
    measure("open a provider, create, close", lambda: open_create_close(target), 5)
    large = os.urandom(32 * MIB)
    with contextlib.closing(open_sandbox(target)) as provider:
        sandbox = provider.create(lifetime=600, network=False)
        measure("create and destroy", lambda: provider.create(lifetime=60, network=False).destroy(), 20)
        measure("run `true`", lambda: sandbox.run("true", timeout=60), 50)
        measure("run `cat` on 8 MiB", lambda: sandbox.run("cat", timeout=60, stdin=large[: 8 * MIB]), 5)
        for size, data, times in (("1 KiB", large[:1024], 50), ("32 MiB", large, 5)):
            measure(f"write {size}", lambda data=data: sandbox.write("file", data), times)
            measure(f"read {size}", lambda: sandbox.read("file"), times)


if __name__ == "__main__":
    main(*sys.argv[1:])
