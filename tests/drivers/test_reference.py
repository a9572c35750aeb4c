"""The reference takes the best isolation there is, and never runs without any."""

import contextlib

import pytest

from sandcert import Unsupported
from sandcert.drivers import reference
from support.docker import need_docker


@pytest.fixture(autouse=True)
def _no_namespaces(monkeypatch):
    monkeypatch.setattr(reference, "_namespace_obstacle", lambda: "Linux namespaces are unavailable (refused)")


def test_without_namespaces_it_uses_docker_and_says_so():
    need_docker()
    with contextlib.closing(reference.provider()) as provider:
        assert "Docker containers" in provider.declaration.notes[0]
        assert provider.create(lifetime=60, network=False).run("test -e /.dockerenv", timeout=30).exit_code == 0


def test_on_docker_too_a_folder_shares_sandboxes(tmp_path):
    need_docker()
    with contextlib.closing(reference.provider(tmp_path)) as first:
        made = first.create(lifetime=60, network=False)
        made.write("file", b"kept")
    with contextlib.closing(reference.provider(tmp_path)) as second:
        assert second.connect(made.id).read("file") == b"kept"
        second.sweep()


def test_with_neither_it_gives_the_cause_and_the_cure(monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none")
    with pytest.raises(Unsupported, match=r"unavailable \(refused\).*no Docker engine answers.*start Docker"):
        reference.provider().create(lifetime=60, network=False)
