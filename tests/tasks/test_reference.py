"""What the reference task platform does beyond the contract."""

import contextlib
import gzip
import io
import tarfile
from datetime import UTC, datetime

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from sandcert.contract import manifests
from sandcert.contract.errors import Refused, UsageError
from sandcert.contract.manifests import Layout, Signing, digest
from sandcert.contract.platform.mac import StandInBuild
from sandcert.contract.platform.permissions import Credential
from sandcert.contract.platform.tasks import Expected, TaskSpec
from sandcert.evidence.mac import receipt as receipts
from sandcert.fixtures import mac
from sandcert.keys import load_public_key
from sandcert_reference.platform import ReferencePlatform
from sandcert_reference.store import tasks as tables
from sandcert_reference.tasks import export_evidence
from support import task_story as story
from support.task_providers import NoSandboxes

TASK = story.TASK


@pytest.fixture
def platform(tmp_path):
    with contextlib.closing(ReferencePlatform(tmp_path / "site", NoSandboxes(), testing=True)) as opened:
        yield opened


def tar_of(name, data):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        member = tarfile.TarInfo(name)
        member.size = len(data)
        tar.addfile(member, io.BytesIO(data))
    return packed.getvalue()


def test_the_migration_makes_the_tables_that_the_code_uses(platform):
    own = {table.name for table in vars(tables).values() if hasattr(table, "primary_key")}
    only_own = {"include_object": lambda thing, name, kind, *rest: kind != "table" or name in own}
    with platform.site.database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection, opts=only_own), tables.metadata) == []


def test_the_evidence_folder_holds_a_signed_task_in_the_published_layout(platform, tmp_path):
    task = story.create(platform, story.new_workspace(platform), signing=Signing(team_id=mac.TEAM))
    story.return_and_merge(platform)
    authority = mac.Authority()
    product = mac.product(authority, "signed")
    node = platform.stand_in_mac.attach(TASK, authority.root_pem)
    platform.mac.submit(TASK, ("app.py",))
    facts = {"task_id": TASK, "input_version": task.input_version, "product_sha256": digest(product)}
    platform.stand_in_mac.answer(TASK, StandInBuild(product=product, build_log="ok", **facts))
    platform.tasks.complete(TASK)

    folder = tmp_path / "evidence"
    export_evidence(platform.site, TASK, folder)

    def read(name, model):
        return model.model_validate_json((folder / name).read_bytes())

    assert read(Layout.TASK, manifests.TaskRecord).state == "done"
    assert read(Layout.INPUT_MANIFEST, manifests.InputManifest).input_version == task.input_version
    assert read(Layout.WORKSPACE_BASELINE, manifests.WorkspaceBaseline).files == {"app.py": digest(b"v1")}
    assert len(read(Layout.APPROVALS, manifests.Approvals).approvals) == len(story.RETURNED)
    for each in read(Layout.ARTIFACT_MANIFEST, manifests.ArtifactManifest).artifacts:
        for place in (Layout.ARTIFACTS, Layout.WORKSPACE):
            assert digest((folder / place / each.path).read_bytes()) == each.sha256
    events = list(map(manifests.SessionEvent.model_validate_json, (folder / Layout.SESSION).read_text().splitlines()))
    assert [each.seq for each in events] == list(range(len(events)))
    assert (folder / Layout.MAC_PRODUCT).read_bytes() == product
    keys = {node: load_public_key(platform.stand_in_mac.public_key())}
    receipts.verify(read(Layout.MAC_RECEIPT, receipts.Receipt), keys, **facts, build_log_sha256=digest(b"ok"))
    with pytest.raises(UsageError, match="not an empty folder"):
        export_evidence(platform.site, TASK, folder)


def test_outside_testing_a_listed_node_is_heard_but_no_test_authority_is_trusted(tmp_path):
    key = Ed25519PrivateKey.generate()
    (tmp_path / "mac-nodes").mkdir()
    (tmp_path / "mac-nodes" / "mini.pem").write_text(receipts.public_pem(key))
    with contextlib.closing(ReferencePlatform(tmp_path, NoSandboxes())) as platform:
        assert not hasattr(platform, "stand_in_mac")
        task = story.create(platform, story.new_workspace(platform), signing=Signing(team_id=mac.TEAM))
        platform.mac.submit(TASK, ())
        product = mac.product(mac.Authority(), "signed")
        receipt = receipts.Receipt(
            node_id="mini",
            node_os="macos",
            task_id=TASK,
            input_version=task.input_version,
            product_sha256=digest(product),
            build_log_sha256=digest(b"ok"),
            time=datetime.now(UTC),
        )
        platform.mac.accept(TASK, product, "ok", receipts.sign(receipt, key))
        assert platform.mac.result(TASK).cause == "bad_signature"


def test_a_session_stays_in_its_store_when_the_option_changes(platform, monkeypatch):
    task = story.create(platform, story.new_workspace(platform))
    monkeypatch.setenv("SANDCERT_SESSION_STORE", "SQLite")
    platform.process.restart()
    platform.tasks.fail(TASK, "gave up")
    assert [each.kind for each in platform.sessions.events(task.session_id)] == ["opened", "failure"]


def test_an_unknown_session_store_is_wrong_use(platform, monkeypatch):
    monkeypatch.setenv("SANDCERT_SESSION_STORE", "redis")
    with pytest.raises(UsageError, match="must be one of jsonl"):
        story.create(platform, story.new_workspace(platform))


def test_no_secret_lies_in_the_platforms_folder(platform):
    workspace = story.new_workspace(platform)
    platform.credentials.register(
        workspace, Credential(reference="npm", value="canary-value", access_token="canary-key")
    )
    story.create(platform, workspace, [Expected(path="out.tgz", kind="archive")])
    platform.tasks.fail(TASK, "401 for canary-value with canary-key")
    packed = gzip.compress(tar_of(".npmrc", b"canary-value"))
    story.deliver(platform, "out.tgz", packed)
    with pytest.raises(Refused, match="holds_secret"):
        platform.artifacts.verify(TASK, "out.tgz")
    stored = [path.read_bytes() for path in platform.site.folder.rglob("*") if path.is_file()]
    assert not [data for data in stored if b"canary-" in data or data == packed]


@pytest.mark.parametrize(
    ("archive", "cause"),
    [
        pytest.param(b"", "bad_archive", id="empty"),
        pytest.param(tar_of("a", bytes(2000))[:1500], "bad_archive", id="cut inside a member"),
        pytest.param(gzip.compress(tar_of("a", b"x"))[:-12], "bad_archive", id="gzip cut short"),
        pytest.param(tar_of("a", b"x") + tar_of("../hidden", b"x"), "bad_archive", id="a second archive follows"),
        pytest.param(gzip.compress(bytes(1 << 20)) * 50, "too_large", id="50 MiB in 50 KB"),
    ],
)
def test_an_archive_that_is_not_whole_or_is_a_bomb_is_refused(platform, archive, cause):
    expected = [Expected(path="out.tar", kind="archive")]
    story.create(platform, story.new_workspace(platform), expected, max_artifact_bytes=100_000)
    story.deliver(platform, "out.tar", archive)
    with pytest.raises(Refused, match=cause):
        platform.artifacts.verify(TASK, "out.tar")


@pytest.mark.parametrize("task_id", ["", " ", "two\nlines", "x" * 201])
def test_a_task_id_is_one_short_line(platform, task_id):
    spec = TaskSpec(task_id=task_id, workspace_id=platform.workspaces.create(), handoff_owner=story.OWNER)
    with pytest.raises(Refused, match="bad_task_id"):
        platform.tasks.create(spec)


def test_an_agent_whose_name_has_spaces_round_it_still_cannot_approve(platform):
    story.create(platform, story.new_workspace(platform), agent=" Builder ")
    story.deliver(platform, "app.py", b"v2")
    platform.artifacts.verify(TASK, "app.py")
    with pytest.raises(Refused, match="self_approval"):
        platform.artifacts.approve(TASK, "app.py", digest(b"v2"), " Builder ")


def test_a_finished_task_is_open_again_once_a_file_is_found_damaged(platform):
    story.create(platform, story.new_workspace(platform), [Expected(path="fix.patch", kind="patch")])
    story.deliver(platform, "fix.patch", b"good")
    assert platform.tasks.complete(TASK).state == "done"
    platform.storage_faults.tamper(TASK, "fix.patch", b"evil")
    with pytest.raises(Refused, match="corrupted"):
        platform.artifacts.fetch(TASK, "fix.patch")
    assert platform.tasks.get(TASK).state == "open"
