"""Real namespaces that are not the reference's: sound ones pass, and each wall that is taken away is missed."""

import os
import shutil
import subprocess
import tempfile
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from sandcert.engine.bench import Bench
from sandcert.engine.catalogue import catalogue, pick
from sandcert.settings import Settings
from support import bubbles
from support.bubbles import Bubble, Bubbles, BusyBubble
from support.needs import need

PROFILES = ("lifecycle", "isolation")


@pytest.fixture(autouse=True)
def bubblewrap():
    need(bubbles.works(), "bubblewrap cannot make namespaces here")


def certify(provider, *only, **settings):
    requirements = pick(catalogue(PROFILES), only) if only else catalogue(PROFILES)

    def in_place_of(reference):
        reference.close()
        return provider

    with Bench(Settings(reference=True, **settings), in_place_of) as bench:
        bench.start(requirements)
        return {each.id: bench.result(each) for each in requirements}


def troubles(results):
    return {id: each.reason for id, each in results.items() if each.status not in ("pass", "not_applicable")}


def test_sound_providers_with_only_the_core_methods_pass_and_stay_under_the_cap():
    need(shutil.which("busybox"), "busybox")
    providers = [Bubbles(Bubble), Bubbles(BusyBubble)]
    with ThreadPoolExecutor() as pool:
        for results in pool.map(lambda provider: certify(provider, max_sandboxes=8), providers):
            assert troubles(results) == {}
            assert sum(each.status == "pass" for each in results.values()) >= 40
    assert max(each.most_at_once for each in providers) <= 8


def mounting(*words):
    return type("Mounting", (Bubble,), {"extra": lambda self: list(words)})


class HostProcesses(Bubble):
    def namespaces(self):
        return ["--unshare-user", "--unshare-net"]


class HostNetwork(Bubble):
    def namespaces(self):
        return ["--unshare-all", "--share-net"]


class FirstProcessKeepsEnvironment(Bubble):
    def launch(self, arguments, **options):
        return subprocess.Popen([word for word in arguments if word not in ("--cap-drop", "ALL")], **options)


class InheritsDescriptors(Bubble):
    def launch(self, arguments, **options):
        return super().launch(arguments, close_fds=False, **options)


class HoldsItsHostFolderOpen(Bubble):
    def launch(self, arguments, **options):
        descriptor = os.open(self.root, os.O_RDONLY)
        try:
            return super().launch(arguments, pass_fds=[descriptor], **options)
        finally:
            os.close(descriptor)


class ChecksOnlyThePathsText(Bubble):
    def confine(self, path):
        found = Path(os.path.normpath(self.root / "work" / path))
        if not found.is_relative_to(self.root):
            raise PermissionError(path)
        return found


class ConfinesToAllSandboxes(Bubble):
    def confine(self, path):
        found = (self.root / "work" / path).resolve()
        if not found.is_relative_to(self.provider.folder.resolve()):
            raise PermissionError(path)
        return found


class SharedCache(Bubble):
    def extra(self):
        (self.provider.folder / "cache").mkdir(exist_ok=True)
        return ["--bind", self.provider.folder / "cache", "/var/tmp"]


@pytest.mark.parametrize(
    ("kind", "family", "failing"),
    [
        (mounting("--ro-bind", "/var/tmp", "/var/tmp"), "HOST-001,HOST-002", {"HOST-001"}),
        (mounting("--ro-bind", "/var/tmp", "/media/scratch"), "HOST-001,HOST-002", {"HOST-001"}),
        (mounting("--bind", "/dev/shm", "/dev/shm"), "HOST-001,HOST-002", {"HOST-001", "HOST-002"}),
        (InheritsDescriptors, "HOST-001,HOST-002", {"HOST-001"}),
        (HoldsItsHostFolderOpen, "HOST-001,HOST-002", {"HOST-001", "HOST-002"}),
        (ChecksOnlyThePathsText, "HOST-001,HOST-003,HOST-004", {"HOST-003", "HOST-004"}),
        (FirstProcessKeepsEnvironment, "HOST-005,HOST-006", {"HOST-005"}),
        (HostProcesses, "HOST-006,HOST-007,PEER-001,PEER-003", {"HOST-006", "PEER-003"}),
        (HostNetwork, "HOST-001,HOST-007,NET-002,PEER-004", {"HOST-007", "NET-002", "PEER-004"}),
        (ConfinesToAllSandboxes, "HOST-003,PEER-001,PEER-002", {"PEER-002"}),
        (SharedCache, "HOST-001,PEER-001,DESTROY-010", {"PEER-001", "DESTROY-010"}),
    ],
)
def test_a_missing_wall_fails_the_requirements_that_are_about_it(kind, family, failing):
    results = certify(Bubbles(kind), family)
    assert {id: each.status for id, each in results.items()} == {
        id: "fail" if id in failing else "pass" for id in results
    }, troubles(results)


def test_a_used_folder_is_found_at_the_back_of_a_pool(monkeypatch):
    monkeypatch.setattr("sandcert.steps.lifecycle.destroy._POOL_SECONDS", 60)  # however busy this machine is

    class Recycled(Bubble):
        def __init__(self, provider, lifetime, network):
            super().__init__(provider, lifetime, network)
            self.scratch = provider.pool.popleft()

        def extra(self):
            return ["--bind", self.scratch, "/var/tmp"]

        def wipe(self):
            if self.root.exists():
                self.provider.pool.append(self.scratch)
            super().wipe()

    provider = Bubbles(Recycled)
    provider.pool = deque(tempfile.mkdtemp(dir=provider.folder) for _ in range(5))
    assert certify(provider, "DESTROY-010")["DESTROY-010"].status == "fail"


def test_a_policy_that_refuses_the_probes_is_not_accused():
    class Strict(Bubble):
        def run(self, command, **options):
            if "/proc" in command or "/dev/$0" in command:
                raise PermissionError("refused by policy")
            return super().run(command, **options)

    results = certify(Bubbles(Strict), "HOST-001,HOST-005,HOST-006,NET-001,PEER-003")
    assert {each.status for each in results.values()} == {"not_tested"}


def test_the_suites_own_clean_up_spares_a_decoy_on_the_same_account():
    class Account(Bubbles):
        def list(self):
            return [each.id for each in self.made if not each.ended]

        def close(self):
            """The account outlives the run."""

    account = Account()
    try:
        decoy = account.create(lifetime=600, network=False)
        decoy.write("work.txt", b"somebody else's")
        assert troubles(certify(account, "DESTROY,STATUS")) == {}
        assert account.list() == [decoy.id]
        assert decoy.read("work.txt") == b"somebody else's"
    finally:
        Bubbles.close(account)


def test_no_canary_or_trace_stays_on_this_machine(tmp_path, monkeypatch):
    for name in ("home", "project"):
        (tmp_path / name).mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path / "project")

    class AtHome(Bubble):
        def extra(self):
            return ["--bind", tmp_path, tmp_path]

        def run(self, command, *, env=None, **options):
            return super().run(command, env={"HOME": str(tmp_path / "home"), **(env or {})}, **options)

    assert set(troubles(certify(Bubbles(AtHome), "HOST-002,PEER-001"))) == {"HOST-002", "PEER-001"}
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["home", "project"]
