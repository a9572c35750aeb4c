"""Apple work: the product's own signature, and the Mac node's receipt for it."""

from collections.abc import Iterator
from pathlib import Path

from sandcert.contract.errors import Refused, UsageError
from sandcert.contract.manifests import InputManifest, Layout
from sandcert.evidence.disk import cause, is_gitkeep
from sandcert.evidence.documents import Malformed, parse
from sandcert.evidence.folder import Trust
from sandcert.evidence.task import CannotTell, NoGround, Task

_NONE = "no task has finished Apple work"


def _is_apple_work(task: Task) -> bool:
    has_files = not all(is_gitkeep(path, file) for path, file in task.under("mac").items())
    return bool(task.record.signing or task.record.task_class == "macos-required" or has_files)


def declaration_true(task: Task, trust: Trust) -> Iterator[str]:
    if trust.no_apple_work and _is_apple_work(task):
        yield "the configuration says that there is no Apple work, but this task is Apple work"


def results_kept(task: Task) -> Iterator[str]:
    returned = Layout.MAC_PRODUCT in task.files or Layout.MAC_RECEIPT in task.files
    if not returned and not (_is_apple_work(task) and task.record.state == "done"):
        raise NoGround(_NONE)
    for name in (Layout.MAC_PRODUCT, Layout.MAC_BUILD_LOG, Layout.MAC_RECEIPT):
        if name not in task.files:
            yield f"{name} is missing" + ("; zip the bundle, so that it has one hash" if task.under(name) else "")


def product_signed(task: Task, trust: Trust) -> Iterator[str]:
    if not (product := task.files.get(Layout.MAC_PRODUCT)):
        raise NoGround(_NONE)
    from sandcert.evidence import mac

    signing = task.record.signing
    if not (team := trust.team or (signing and signing.team_id)):
        raise CannotTell(f"neither mac.team in the configuration nor {Layout.TASK} gives the Team ID")
    if product.type != "file" or product.sha256 is None:
        raise CannotTell(f"{Layout.MAC_PRODUCT} cannot be read")
    kind = mac.Kind(trust.kind or (signing.kind if signing else mac.Kind.DEVELOPER_ID))
    try:
        policy = mac.Policy(team, kind, (*mac.apple_roots(), *trust.extra_roots))
    except UsageError as error:
        yield f"{Layout.TASK}: {error}"
        return
    if signing and (signing.team_id.strip().upper(), signing.kind) != (policy.team_id, kind):
        yield f"{Layout.TASK} asks for {signing.kind} of {signing.team_id!r}, the configuration for {kind} of {team!r}"
    if not (verdict := mac.verify(Path(product.location), policy)).ok:
        yield f"{Layout.MAC_PRODUCT}: {verdict.cause}: {verdict.reason}"


def receipt_binds(task: Task, trust: Trust) -> Iterator[str]:
    if not (file := task.files.get(Layout.MAC_RECEIPT)):
        raise NoGround(_NONE)
    from sandcert.evidence.mac import receipt

    product, log = (task.files.get(name) for name in (Layout.MAC_PRODUCT, Layout.MAC_BUILD_LOG))
    try:
        signed = parse(receipt.Receipt, file.read(), as_signed=True)
        if not trust.nodes:
            raise CannotTell("the configuration lists no Mac node's key under mac.nodes")
        if not (product and product.sha256 and log and log.sha256):
            raise CannotTell(f"{Layout.MAC_PRODUCT} or {Layout.MAC_BUILD_LOG} is missing")
        version = task.document(InputManifest).input_version
        receipt.verify(
            signed,
            trust.nodes,
            task_id=task.record.task_id,
            input_version=signed.input_version if signed.input_version.lower() == version else version,
            product_sha256=product.sha256,
            build_log_sha256=log.sha256,
        )
    except (Malformed, Refused, OSError) as error:
        yield f"{Layout.MAC_RECEIPT}: {cause(error)}"
