import pytest
from freezegun import freeze_time

from sandcert import UsageError
from sandcert.report.baseline import read_baseline
from sandcert.report.files import Publisher
from support.cli import sandcert
from support.reports import report, result

ENTRY = '[[known_failure]]\nid = "EXEC-001"\nreason = "Ticket 12"\nowner = "runtime rota"\nexpires = 2027-03-31\n'


def baseline(folder, text):
    (folder / "baseline.toml").write_bytes(text.encode())
    return read_baseline(folder / "baseline.toml")


def test_a_waiver_holds_through_its_last_day(tmp_path):
    known, failed = baseline(tmp_path, ENTRY), result(status="fail")
    with freeze_time("2027-03-31 23:59:59"):
        assert known.waive(failed).status == "waived"
        assert known.problems([failed], {"EXEC-001"}) == []
    with freeze_time("2027-04-01"):
        assert known.waive(failed).status == "fail"
        assert "expired on 2027-03-31" in known.problems([failed], {"EXEC-001"})[0]


@freeze_time("2027-01-02")
def test_a_stale_entry_fails_the_run(tmp_path):
    known = baseline(tmp_path, ENTRY)
    assert "is not a requirement" in known.problems([], {"EXEC-002"})[0]
    (problem,) = known.problems([result()], {"EXEC-001"})
    assert "now passes" in problem
    assert report(result(), baseline_problems=[problem]).verdict == "fail"


@freeze_time("2027-01-02")
def test_an_outage_is_not_waived(tmp_path):
    assert baseline(tmp_path, ENTRY).waive(result(status="error")).status == "error"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + ENTRY.replace("\n", "\r\n\r\n"),
        ENTRY.replace("EXEC", " exec").replace("known_failure", "Known-Failure").replace("owner", "Owner"),
        ENTRY.replace("2027-03-31", '"2027/3/31"'),
        ENTRY.replace("2027-03-31", "2027-03-31T00:00:00Z"),
    ],
)
def test_it_reads_the_same_however_it_was_typed(tmp_path, text):
    assert baseline(tmp_path, text) == baseline(tmp_path, ENTRY)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ENTRY.replace("2027-03-31", '"01/02/2027"'), "year first"),
        (ENTRY.replace('"runtime rota"', '" "'), "owner"),
        (ENTRY + ENTRY, "listed twice: EXEC-001"),
        (ENTRY + 'examples = ["__import__(1)"]', "an example must stay"),
        ("format = 2\n", "format"),
        ("[[", "not valid TOML"),
    ],
)
def test_a_bad_one_is_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(UsageError, match=cause):
        baseline(tmp_path, text)


def test_the_command_adds_failures_with_their_examples_and_keeps_what_is_there(tmp_path):
    failures = [result(status="fail"), result("FILE-001", "fail", example=repr(b'\xff"')), result("FILE-002")]
    Publisher(tmp_path / "out").write(report(*failures))
    (tmp_path / "sandcert-baseline.toml").write_text("# agreed in March\n" + ENTRY.strip())

    assert sandcert("baseline", "out", "--owner", "me", "--reason", 'a "known" gap', cwd=tmp_path).returncode == 0

    assert (tmp_path / "sandcert-baseline.toml").read_text().startswith("# agreed in March\n")
    old, new = read_baseline(tmp_path / "sandcert-baseline.toml").known_failure
    assert (old.id, old.owner) == ("EXEC-001", "runtime rota")
    assert (new.id, new.reason, new.examples) == ("FILE-001", 'a "known" gap', (repr(b'\xff"'),))
