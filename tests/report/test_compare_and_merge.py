import pytest

from sandcert import UsageError
from sandcert.report import wording
from sandcert.report.comparison import compare
from sandcert.report.files import Publisher
from sandcert.report.merge import merge
from support.cli import sandcert
from support.reports import report, result


@pytest.mark.parametrize(
    ("before", "after", "regressed"),
    [
        ("pass", "fail", True),
        ("pass", "not_tested", True),
        ("pass", "waived", True),
        ("not_tested", "fail", True),
        ("fail", "waived", False),
        ("fail", "pass", False),
        ("pass", "pass", False),
    ],
)
def test_what_counts_as_a_regression(before, after, regressed):
    (row,) = compare(["a", "b"], [report(result(status=before)), report(result(status=after))]).rows
    assert row.regressed is regressed


def test_a_pass_that_the_driver_earned_is_not_the_vendors():
    (row,) = compare(["a", "b"], [report(result()), report(result(subject="driver"))]).rows
    assert [cell.status for cell in row.cells] == ["pass", "not_tested"]


def test_the_command_fails_on_a_regression_but_not_between_vendors(tmp_path):
    Publisher(tmp_path / "[old]").write(report(result(), result("EXEC-002")))
    Publisher(tmp_path / "new").write(report(result()))

    done = sandcert("compare", "[old]", "new", "--html", "both.html", cwd=tmp_path)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (1, "Regressions in new: EXEC-002")
    assert "1 regression<" in (tmp_path / "both.html").read_text()
    assert sandcert("compare", "[old]", "new", "--vendors", cwd=tmp_path).returncode == 0


@pytest.mark.parametrize(("text", "cause"), [("{", "not a sandcert report"), ('{"format": 2}', "upgrade it")])
def test_a_file_that_is_no_report_is_refused(tmp_path, text, cause):
    (tmp_path / "report.json").write_text(text)
    done = sandcert("compare", tmp_path, tmp_path)
    assert done.returncode == 2
    assert cause in done.stderr


def part(number, level="MUST", **configuration):
    results = [
        result(
            f"EXEC-00{each}",
            "pass" if each == number else "not_tested",
            selected=each == number,
            shard=each,
            level=level,
        )
        for each in (1, 2)
    ]
    return report(*results, configuration={"shard": f"{number}/2", **configuration})


def test_all_parts_make_a_certificate():
    whole = merge([part(2), part(1)])
    assert [each.status for each in whole.results] == ["pass", "pass"]
    assert wording.not_a_certificate(whole) == []


@pytest.mark.parametrize("level", ["MUST", "SHOULD"])
def test_a_missing_part_is_noticed(level):
    merged = merge([part(1, level)])
    assert merged.verdict == "incomplete"
    assert merged.results[1].reason == "part 2 of the run is missing"


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ([part(1), part(1)], "given twice"),
        ([part(1), part(2, seed=7)], "differ in targets"),
        ([report(result())], "--shard"),
    ],
)
def test_strangers_are_not_merged(parts, cause):
    with pytest.raises(UsageError, match=cause):
        merge(parts)
