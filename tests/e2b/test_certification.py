"""The suite certifies the reference through the stock SDK, and still sees a fault that lies behind it."""

from sandcert.drivers import open_sandbox
from sandcert.fixtures.faults.sandbox import FaultyProvider, FaultySandbox
from sandcert_reference import e2b
from support.cli import report_in, sandcert, statuses
from support.needs import need_sandbox
from support.server import serving


def test_the_served_reference_is_certified_through_the_sdk(tmp_path):
    need_sandbox()
    with serving() as server:
        done = sandcert("run", "--sandbox", "e2b", "--out", tmp_path, cwd=tmp_path, environment=server.environment)

    results = [each for each in report_in(tmp_path)["results"] if each["selected"]]
    assert {each["id"]: each["reason"] for each in results if each["status"] in ("fail", "error")} == {}
    assert {each["profile"] for each in results if each["status"] == "pass"} == {
        "exec",
        "files",
        "lifecycle",
        "isolation",
    }
    assert done.returncode == 0, done.stdout


class IgnoresTimeOuts(FaultySandbox):
    def stream(self, command, *, timeout, **listeners):
        return self.sound.stream(command, timeout=600, **listeners)


def test_the_sdks_own_time_out_does_not_cover_for_a_service_that_has_none(gateway, monkeypatch, tmp_path):
    provider = open_sandbox(None)
    monkeypatch.setattr(
        gateway, "app", e2b.app(FaultyProvider(provider, IgnoresTimeOuts), gateway.key, gateway.other_key)
    )
    try:
        done = sandcert("run", "--sandbox", "e2b", "--only", "EXEC-070", "--out", tmp_path)
    finally:
        provider.close()

    assert (done.returncode, statuses(report_in(tmp_path)["results"])) == (1, {"EXEC-070": "fail"})
