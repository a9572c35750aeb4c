"""Writes that do not fit. Room is taken only where it is shown to be the sandbox's own."""

import re

from pytest_bdd import given, parsers, when

from sandcert.contract.errors import Unavailable
from sandcert.contract.sandbox import Sandbox
from sandcert.engine.checks import NotApplicable, Outcome, attempt
from sandcert.engine.trial import Trial
from sandcert.steps.files.batches import Writes, files_of
from sandcert.steps.files.disk import File
from sandcert.steps.sandbox.shell import AMPLE, own, sh
from sandcert.steps.sandbox.tables import attempt_or_refuse, records

_MIB = 1 << 20
_LARGEST_DISK = 1024 * _MIB
_LARGEST_UNDECLARED = 512 * _MIB  # such a disk is usually in the host's memory
_USABLE = 0.8  # of a disk, once a file system is on it
_LARGEST_FILE = 64 * _MIB
_PART = 32 * _MIB
_DF_ROW = re.compile(r"\s(?P<size>\d+)\s+(?P<used>\d+)\s+\d+\s+\d+%\s+(?P<place>/.*)")


def own_disk_bytes(report: str, declared: float) -> int | None:
    """From what `df -Pk .` printed, with the line "whole" if / is all of a file system and not a folder of one."""
    if not (row := _DF_ROW.search(report)):
        return None
    size, used = int(row["size"]) * 1024, int(row["used"]) * 1024
    bare_root = row["place"].strip() == "/" and "whole" in report.split() and used < _MIB
    as_declared = declared * _USABLE <= size <= declared <= _LARGEST_DISK
    return size if as_declared or (bare_root and size <= _LARGEST_UNDECLARED) else None


@given("its working directory is on a small disk of its own", target_fixture="disk_bytes")
def small_disk(trial: Trial, sandbox: Sandbox) -> int:
    report = sh(sandbox, "df -Pk . 2>/dev/null; grep -qs ' / / ' /proc/self/mountinfo && echo whole; true")
    if size := own_disk_bytes(report, trial.limit("disk_bytes", 0)):
        return size
    raise NotApplicable("its disk is too large to fill, or may be shared")


@when("these are written in turn while a command has filled that disk:", target_fixture="writes")
def writes_to_a_full_disk(trial: Trial, sandbox: Sandbox, disk_bytes: int, datatable: list[list[str]]) -> Writes:
    def must_run(command: str) -> None:
        """A target may end a sandbox that fills its disk, or need room for each command."""
        if attempt(lambda: sandbox.run(own(trial, command), timeout=2 * AMPLE)).error:
            raise NotApplicable("the sandbox runs no command with its disk full")

    take = f"fallocate -l {_PART} @fill$n || head -c {_PART} /dev/zero > @fill$n"
    must_run(f"for n in $(seq {disk_bytes // _PART + 1}); do {take} || break; done 2>/dev/null")
    writes = [(file, _write(sandbox, file)) for file in files_of(trial, records(datatable))]
    must_run("rm -f @fill*")
    return writes


@when(parsers.re(r'(?P<path>"[^"]+") is written with one byte more than a file may hold'), target_fixture="writes")
def writes_past_the_limit(trial: Trial, sandbox: Sandbox, path: str) -> Writes:
    limit = int(trial.limit("max_file_bytes", 0))
    if not limit and (blocks := sh(sandbox, "sh -c 'ulimit -f'")).isdigit():  # under its own name, bash counts in KiB
        limit = int(blocks) * 512
    if not 0 < limit <= _LARGEST_FILE:
        raise NotApplicable("it has no limit on a file's size that is small enough to try")
    [file] = files_of(trial, [{"path": path, "content": f'{limit + 1} times "x"'}])
    return [(file, _write(sandbox, file))]


def _write(sandbox: Sandbox, file: File) -> Outcome[None]:
    try:
        return attempt_or_refuse(lambda: sandbox.write(file.path, file.content))
    except Unavailable as quota:  # the one that the case asked for
        return Outcome(error=quota)
