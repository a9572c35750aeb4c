import contextlib
import io
import subprocess
import sys
import tarfile

import docker
import pytest

from sandcert import SandboxGone, Unavailable, UsageError
from sandcert.drivers import open_sandbox
from support.cli import report_in, sandcert, statuses
from support.docker import IMAGE, containers, need_docker
from support.waiting import soon


@pytest.fixture
def provider():
    need_docker()
    with contextlib.closing(open_sandbox(f"docker:{IMAGE}")) as provider:
        yield provider


def test_an_engine_that_does_not_answer_is_an_outage(monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none")
    with pytest.raises(Unavailable, match="DOCKER_HOST"):
        open_sandbox(f"docker:{IMAGE}")


def test_a_bad_image_name_is_wrong_use():
    need_docker()
    with pytest.raises(UsageError, match="has no image 'No Such Image'"):
        open_sandbox("docker:No Such Image")


def test_an_image_without_a_shell_is_wrong_use_and_leaves_no_container():
    need_docker()
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        tar.addfile(tarfile.TarInfo("empty"))
    with contextlib.closing(docker.from_env()) as client:
        client.api.import_image_from_data(archive.getvalue(), repository="sandcert-empty")
        with contextlib.closing(open_sandbox("docker:sandcert-empty")) as provider:
            with pytest.raises(UsageError, match="has no sh"):
                provider.create(lifetime=60, network=False)
            assert client.api.containers(all=True, filters={"ancestor": "sandcert-empty"}) == []
        client.images.remove("sandcert-empty")


def test_closing_removes_its_own_containers_and_no_others(provider):
    neighbour = provider.create(lifetime=60, network=False)
    with contextlib.closing(open_sandbox(f"docker:{IMAGE}")) as other:
        own = other.deployment("second").create(lifetime=60, network=False)
        with pytest.raises(SandboxGone):
            other.connect(neighbour.id)
    assert containers() & {own.id, neighbour.id} == {neighbour.id}


def test_a_container_goes_by_itself_after_the_suite_has_died():
    need_docker()
    script = f"""
import os
from sandcert.drivers import open_sandbox
print(open_sandbox("docker:{IMAGE}").create(lifetime=1, network=False).id, flush=True)
os._exit(0)
"""
    made = subprocess.check_output([sys.executable, "-c", script], text=True).strip()
    assert len(made) == 12
    assert soon(lambda: made not in containers())


def test_a_run_tells_dockers_results_from_the_drivers(tmp_path):
    need_docker()
    ids = ["EXEC-002", "EXEC-017", "EXEC-043", "EXEC-051", "EXEC-074", "EXEC-075", "EXEC-092", "FILES-020", "PAUSE-004"]
    done = sandcert("run", "--sandbox", f"docker:{IMAGE}", *(f"--only={each}" for each in ids), "--out", tmp_path)
    results = report_in(tmp_path)["results"]
    assert statuses(results) == dict.fromkeys(ids, "pass"), done.stdout
    subjects = {each["id"]: each["subject"] for each in results}
    assert (subjects["EXEC-002"], subjects["EXEC-075"], subjects["FILES-020"]) == ("target", "driver", "driver")
