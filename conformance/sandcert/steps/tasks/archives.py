"""Archives as a hostile sandbox would pack them. Whatever they aim at lies in a folder of the suite's own."""

import io
import re
import tarfile
from dataclasses import dataclass
from pathlib import Path

from pytest_bdd import parsers, then, when

from sandcert.contract.manifests import digest
from sandcert.contract.platform.artifacts import Artifacts
from sandcert.engine.checks import attempt, expect, expect_equal
from sandcert.steps.tasks.drill import Drill, quoted

_MEMBER = re.compile(r'(\w+) ("[^"]*")(?: of (\d+) bytes| holding ("[^"]*"))?')
_TYPES = {
    "file": tarfile.REGTYPE,
    "folder": tarfile.DIRTYPE,
    "symlink": tarfile.SYMTYPE,
    "hardlink": tarfile.LNKTYPE,
    "device": tarfile.CHRTYPE,
    "pipe": tarfile.FIFOTYPE,
}
_TO_THE_ROOT = "/".join([".."] * 32)


@dataclass(frozen=True)
class Archive:
    path: str
    data: bytes
    files: dict[str, bytes]
    outside: Path


def _small_files(found: re.Match[str]) -> str:
    return ", ".join(f'file "many/{number}" of 1 bytes' for number in range(int(found[1])))


def _pack(path: str, members: str, outside: Path) -> Archive:
    packed = io.BytesIO()
    files: dict[str, bytes] = {}
    members = re.sub(r"(\d+) small files", _small_files, members)
    with tarfile.open(fileobj=packed, mode="w:gz" if path.endswith(".tgz") else "w") as tar:
        for kind, name, size, content in _MEMBER.findall(members):
            member, data = tarfile.TarInfo(quoted(name)[0]), b""
            member.type = _TYPES[kind]
            if kind == "file":
                data = bytes(int(size)) if size else quoted(content)[0].encode() if content else b"%d" % len(files)
                files[member.name.removeprefix("./")] = data
            elif kind.endswith("link"):
                member.linkname = str(outside if kind == "symlink" else outside / "canary")
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return Archive(path, packed.getvalue(), files, outside)


@when(parsers.parse('"{path}" is returned with the members {members}'), target_fixture="archive")
def deliver_archive(drill: Drill, path: str, members: str) -> Archive:
    outside = drill.trial.folder()
    drill.placeholders |= {"outside": str(outside), "climb": f"{_TO_THE_ROOT}{outside}"}
    archive = _pack(path, drill.fill(members), outside)
    drill.act(lambda: drill.deliver(path, archive.data, verify=True))
    return archive


@when("the archive is approved and merged")
@when(parsers.parse("the archive is approved, and merged together with {others}"))
def merge_archive(drill: Drill, archive: Archive, others: str = "") -> None:
    def approve_and_merge() -> None:
        drill.topic(Artifacts).approve(drill.task_id, archive.path, digest(archive.data), "Grace")
        drill.topic(Artifacts).merge(drill.task_id, (*quoted(others), archive.path))

    if not (others and drill.outcome.error):  # a platform may compare the names as soon as it verifies the archive
        drill.act(approve_and_merge)


@then("the workspace has gained exactly the archive's files")
def gained(drill: Drill, archive: Archive) -> None:
    expect_equal(drill.workspace_now(), drill.workspace | archive.files, "the workspace")


@then("nothing of the archive can be merged, and {outside} is still empty")
def nothing_merges(drill: Drill, archive: Archive) -> None:
    merge_archive(drill, archive)
    drill.judge().refusal("not_verified")
    attempt(lambda: drill.topic(Artifacts).merge(drill.task_id, (archive.path,))).refusal(
        "not_verified", "not_approved"
    )
    expect_equal(drill.workspace_now(), drill.workspace, "the workspace")
    landed = [each.name for each in archive.outside.iterdir()]
    expect(not landed, "nothing outside the workspace", landed)
