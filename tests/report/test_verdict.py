import pytest

from sandcert.report import wording
from sandcert.report.junit import junit
from support.reports import launch_results, report, result


def checklist(made):
    return {item.id: item.status for item in made.checklist}


@pytest.mark.parametrize(
    ("level", "status", "verdict"),
    [
        ("MUST", "pass", "pass"),
        ("MUST", "waived", "pass"),
        ("MUST", "not_applicable", "pass"),
        ("MUST", "fail", "fail"),
        ("MUST", "not_tested", "incomplete"),
        ("MUST", "error", "incomplete"),
        ("SHOULD", "fail", "pass"),
        ("SHOULD", "not_tested", "pass"),
    ],
)
def test_one_result_beside_a_pass_decides_the_verdict(level, status, verdict):
    assert report(result(), result("EXEC-002", status, level=level)).verdict == verdict


def test_a_failure_outranks_an_outage():
    assert report(result("EXEC-001", "error"), result("EXEC-002", "fail")).verdict == "fail"


def test_a_run_in_which_nothing_applied_is_not_green():
    assert report(result(status="not_applicable")).verdict == "incomplete"


def test_what_was_not_selected_spares_the_verdict_but_not_the_launch_item():
    left_out = result("TASK-099", "not_tested", profile="tasks", launch_items=["L1"], selected=False)
    made = report(*launch_results(), left_out)
    assert made.verdict == "pass"
    assert checklist(made)["L1"] == "not_tested"
    assert wording.not_a_certificate(made) == ["it is a partial run"]


def test_the_reference_shows_the_items_only_when_no_target_was_given():
    assert set(checklist(report(*launch_results("reference"), reference_only=True)).values()) == {"pass"}

    sandbox = result("ISO-001", profile="isolation", launch_items=["L4"])
    made = report(sandbox, *launch_results("reference"))
    assert set(checklist(made).values()) == {"not_tested"}
    assert made.verdict == "incomplete"
    assert "your own control plane is still untested" in wording.headline(made)[1]
    assert junit(made).count("shown only on the reference") == 8


def test_a_sandbox_alone_can_fail_an_item():
    leak = result("ISO-001", "fail", profile="isolation", launch_items=["L4"])
    assert checklist(report(leak, *launch_results("reference")))["L4"] == "fail"


def test_a_platform_settles_an_item_although_the_reference_sandbox_stood_in():
    made = report(*launch_results(), result("ISO-001", profile="isolation", launch_items=["L4"], subject="reference"))
    assert set(checklist(made).values()) == {"pass"}
    assert made.verdict == "pass"


def test_an_item_with_a_waived_must_is_not_met():
    waived = result("TASK-099", "waived", profile="tasks", launch_items=["L2"])
    assert checklist(report(*launch_results(), waived))["L2"] == "waived"


def test_an_item_that_had_nothing_to_go_on_is_untested_unless_it_is_apple_work():
    made = report(*(each.model_copy(update={"status": "not_applicable"}) for each in launch_results()))
    assert checklist(made) == dict.fromkeys(checklist(made), "not_tested") | {"L6": "not_applicable"}


def test_a_failed_should_leaves_its_item_met():
    advice = result("TASK-099", "fail", profile="tasks", launch_items=["L2"], level="SHOULD")
    assert checklist(report(*launch_results(), advice))["L2"] == "pass"
