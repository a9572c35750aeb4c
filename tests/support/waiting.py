"""Wait for something that happens in another process."""

import time


def soon(probe, within=20):
    deadline = time.monotonic() + within
    while not (answer := probe()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return answer
