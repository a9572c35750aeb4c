"""Times each call of the sandbox contract through a driver, beside the target's own client doing the same.

python benchmarks/sandbox_calls.py [--no-heading] [TARGET...]     # default: the reference sandbox

It prints a Markdown table of medians in milliseconds. The two sides take turns, so both meet the same load.
"""

import argparse
import contextlib
import io
import itertools
import os
import secrets
import statistics
import subprocess
import tarfile
import tempfile
import time
from types import SimpleNamespace

from sandcert import Unsupported
from sandcert.drivers import open_sandbox

SIZES = {"1 MB": 10**6, "10 MB": 10**7}
SECONDS_FOR_EACH, LEAST_RUNS, MOST_RUNS = 0.7, 3, 40


def side(run, write, read):
    return SimpleNamespace(run=run, write=write, read=read)


@contextlib.contextmanager
def through_driver(provider):
    try:
        sandbox = provider.create(lifetime=600, network=False)
    except Unsupported:
        sandbox = provider.create(lifetime=600, network=True)
    try:
        yield side(lambda command: sandbox.run(command, timeout=60).stdout, sandbox.write, sandbox.read)
    finally:
        sandbox.destroy()


def docker_sdk(image):
    import docker

    client = docker.from_env()

    @contextlib.contextmanager
    def make():
        container = client.containers.run(image, ["sleep", "600"], detach=True, network="none", working_dir="/work")

        def write(path, data):
            member, archive = tarfile.TarInfo(path), io.BytesIO()
            member.size = len(data)
            with tarfile.open(fileobj=archive, mode="w") as tar:
                tar.addfile(member, io.BytesIO(data))
            container.put_archive("/work", archive.getvalue())

        def read(path):
            with tarfile.open(fileobj=io.BytesIO(b"".join(container.get_archive(f"/work/{path}")[0]))) as tar:
                return tar.extractfile(path).read()

        try:
            yield side(lambda command: container.exec_run(["sh", "-c", command]).output, write, read)
        finally:
            container.remove(force=True)

    return "Docker SDK", make


def e2b_sdk(template):
    import e2b

    @contextlib.contextmanager
    def make():
        with e2b.Sandbox.create(template or "base", timeout=600, allow_internet_access=False) as sandbox:
            yield side(
                lambda command: sandbox.commands.run(command).stdout,
                sandbox.files.write,
                lambda path: sandbox.files.read(path, format="bytes"),
            )

    return "E2B SDK", make


def bare_wrapper(text):
    from sandcert.drivers.wrap import Template

    template = Template(text)

    @contextlib.contextmanager
    def make():
        with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as tmp:

            def run(command, stdin=b""):
                words = template.fill(False, command=command, folder=folder, tmp=tmp)
                return subprocess.run(words, input=stdin, capture_output=True, cwd=folder, check=True).stdout

            yield side(run, lambda path, data: run(f"cat >{path}", data), lambda path: run(f"cat {path}"))

    return "the wrapper alone", make


def backend_itself(name):
    """For a factory that is a context manager and takes no argument."""
    from sandcert.drivers.python import find_factory

    @contextlib.contextmanager
    def make():
        with find_factory(name)() as backend:
            yield side(
                lambda command: backend.execute(command, timeout=60).output,
                lambda path, data: backend.upload_files([(path, data)]),
                lambda path: backend.download_files([path])[0].content,
            )

    return "the backend alone", make


def sandrpod_api(url):
    """For a Poder."""
    import httpx

    client = httpx.Client(base_url=f"{url}/api/v1", headers={"X-Sandrpod-Token": os.environ["SANDRPOD_TOKEN"]})
    client.timeout = 60

    @contextlib.contextmanager
    def make():
        name = f"sandcert-{secrets.token_hex(4)}"
        toolbox = f"/sandboxes/{name}/toolbox"

        def run(command):
            body = {"language": "bash", "code": command}
            return client.post("/sandboxes/execute", params={"sandbox": name}, json=body).json()["stdout"]

        client.post("/sandboxes", json={"name": name}).raise_for_status()
        try:
            while client.get(f"{toolbox}/info").is_server_error:
                time.sleep(0.05)
            yield side(
                run,
                lambda path, data: client.post(f"{toolbox}/files/upload", params={"path": path}, files={"file": data}),
                lambda path: client.get(f"{toolbox}/files/download", params={"path": path}).content,
            )
        finally:
            client.delete(f"/sandboxes/{name}")

    return "HTTP API", make


OWN_CLIENTS = {
    "docker": docker_sdk,
    "e2b": e2b_sdk,
    "wrap": bare_wrapper,
    "deepagents": backend_itself,
    "sandrpod": sandrpod_api,
}


def medians(call, sides, clock=time.perf_counter):
    seconds, give_up = [[] for _ in sides], time.perf_counter() + SECONDS_FOR_EACH
    while len(seconds[0]) < LEAST_RUNS or (len(seconds[0]) < MOST_RUNS and time.perf_counter() < give_up):
        for each, taken in zip(sides, seconds, strict=True):
            started = clock()
            call(each)
            taken.append(clock() - started)
    return [statistics.median(taken) * 1000 for taken in seconds]


def create_and_destroy(make):
    with make():
        pass


def whole(got, size):
    assert len(got) == size, f"{len(got)} of {size} came back"


def columns(makers):
    yield medians(create_and_destroy, makers)
    with contextlib.ExitStack() as stack:
        sides = [stack.enter_context(make()) for make in makers]
        yield medians(lambda each: each.run("true"), sides)
        for size in SIZES.values():
            text = secrets.token_hex(size // 2).encode()
            yield medians(lambda each, text=text: each.write("file", text), sides)
            yield medians(lambda each, size=size: whole(each.read("file"), size), sides)
            yield medians(lambda each, size=size: whole(each.run("cat file"), size), sides)


def print_rows(target):
    name, _, argument = (target or "reference").partition(":")
    with contextlib.closing(open_sandbox(target)) as provider:
        makers = {"driver": lambda: through_driver(provider)}
        if name in OWN_CLIENTS:
            makers.update([OWN_CLIENTS[name](argument)])
        for through, row in zip(makers, zip(*columns(list(makers.values())), strict=True), strict=True):
            print(f"| `{name}` | {through} |", " | ".join(f"{each:.1f}" for each in row), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", default=[None], metavar="TARGET")
    parser.add_argument("--no-heading", action="store_true", help="to add rows to a table")
    options = parser.parse_args()
    if not options.no_heading:
        sized = (f"{call} {size}" for size, call in itertools.product(SIZES, ("write", "read", "output")))
        names = ["create, destroy", "`true`", *sized]
        print("| target | through |", " | ".join(names), f"|\n|---|---|{'--:|' * len(names)}")
    for target in options.targets:
        print_rows(target)


if __name__ == "__main__":
    main()
