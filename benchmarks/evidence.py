"""How fast the evidence gate is, beside one `openssl dgst -sha256`. Run: python benchmarks/evidence.py [GIGABYTES]

Half of the large case is random bytes and half is text, in files of 1 MB. Two credentials are searched for.
Each figure is the best of three runs on a warm cache.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from sandcert.evidence import writing

ROUNDS, FILE_BYTES, FILES_A_TASK = 3, 1_000_000, 100
SECRETS = {"FIRST_TOKEN": "made/up+for-the-benchmark-1", "SECOND_TOKEN": "9c1185a5c5e9fc54612808977ee8f548"}
TEXT = (Path(__file__).parents[1] / "docs" / "mac.md").read_bytes()
# The reading and every check, without starting Python and pytest or writing the reports.
CHECKS_ALONE = """
import sys, time
from pathlib import Path
from sandcert.evidence.folder import Evidence, read
from sandcert.steps.evidence.gate import JUDGES
began, cpu = time.perf_counter(), time.process_time()
reading = read(Evidence(Path(sys.argv[1])))
assert reading.tasks and not any(judge(reading).findings for judge in JUDGES.values())
print(time.perf_counter() - began, time.process_time() - cpu)
"""


def make_task(folder, files):
    (folder / "artifacts").mkdir(parents=True)
    (folder / "workspace").mkdir()
    for number, data in enumerate(files):
        (folder / "artifacts" / f"{number}.log").write_bytes(data)
    events = ({"seq": seq, "kind": "result", "text": "ok", "task_id": folder.name} for seq in range(20))
    (folder / "session.jsonl").write_text("".join(json.dumps(each) + "\n" for each in events))
    writing.record_baseline(folder)
    credentials = {name: f"env:{name}" for name in SECRETS}
    writing.write_manifests(folder, task_id=folder.name, owner="operator:rota", sandbox_id="s", credentials=credentials)


def once(command):
    """Wall seconds, CPU seconds, peak MB and what it printed."""
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=os.environ | SECRETS) as run:
        printed = run.stdout.read()
        _, status, usage = os.wait4(run.pid, 0)
    assert status == 0, printed
    return time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, printed


def best(command):
    return min(once(command) for _ in range(ROUNDS))[:3]


def measure(folder):
    whole = best([sys.executable, "-m", "sandcert", "run", "--evidence", folder, "--out", f"{folder}-report"])
    alone = min(tuple(map(float, once([sys.executable, "-c", CHECKS_ALONE, folder])[3].split())) for _ in range(ROUNDS))
    print(f"  sandcert run --evidence  {whole[0]:6.2f} s  CPU {whole[1]:6.2f} s  peak {whole[2]:.0f} MB")
    print(f"  reading and checks alone {alone[0]:6.2f} s  CPU {alone[1]:6.2f} s")
    return whole[0], alone[0]


def main(gigabytes=2.0):
    rng, text = random.Random(0), (TEXT * (FILE_BYTES // len(TEXT) + 1))[:FILE_BYTES]
    with tempfile.TemporaryDirectory() as scratch:
        large = Path(scratch, "large")
        for task in range(max(round(gigabytes * 1e9 / FILE_BYTES / FILES_A_TASK), 1)):
            files = (text if each % 2 else rng.randbytes(FILE_BYTES) for each in range(FILES_A_TASK))
            make_task(large / f"task-{task}", files)
        paths = sorted(large.glob("*/artifacts/*"))
        print(f"{len(paths) * FILE_BYTES / 1e9:g} GB in {len(paths):,} files, {os.cpu_count()} cores")
        openssl, cpu, _ = best(["openssl", "dgst", "-sha256", *paths])
        print(f"  openssl dgst -sha256     {openssl:6.2f} s  CPU {cpu:6.2f} s")
        whole, alone = measure(large)
        print(f"  speed against openssl: {openssl / whole:.2f}x whole, {openssl / alone:.2f}x alone (goal 1.5x)")
        times = []
        for count in (100, 1000):
            for task in range(count):
                make_task(Path(scratch, str(count), f"task-{task}"), [rng.randbytes(2000) for _ in range(5)])
            print(f"{count:,} small tasks")
            times.append(measure(Path(scratch, str(count))))
        whole, alone = (many / few for few, many in zip(*times, strict=True))
        print(f"  time against 100: {whole:.1f}x whole, {alone:.1f}x alone (goal at most 12x)")


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
