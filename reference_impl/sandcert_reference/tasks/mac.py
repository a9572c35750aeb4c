"""The `mac` topic. A build counts when a listed Mac vouches for a product whose own signature verifies.

Each node's public key is the file `mac-nodes/NODE.pem` in the platform's folder. A node takes its work with
`Macs.order` and hands in the result with `Macs.accept`.
"""

import ssl
from collections.abc import Mapping

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from sandcert.contract.errors import Refused
from sandcert.contract.manifests import Artifact, Signing, digest
from sandcert.contract.platform.mac import MacOrder, MacResult
from sandcert.evidence import mac
from sandcert.evidence.mac import receipt as receipts
from sandcert.keys import load_public_key
from sandcert_reference.rules import returns
from sandcert_reference.rules.permissions import check_no_secret
from sandcert_reference.rules.task_state import Build, Failure, TaskState
from sandcert_reference.site import Service
from sandcert_reference.tasks.records import Records
from sandcert_reference.tasks.session_log import SessionLog
from sandcert_reference.tasks.staging import Staging
from sandcert_reference.tasks.switches import Switches
from sandcert_reference.tasks.vault import Vault

STAND_IN = "stand-in-mac"
# The contract's causes, for those of a receipt that have another name.
_CAUSES = {"bad_receipt": "unknown_node", "tool_failed": "build_failed", "other_build_log": "other_product"}


class Macs(Service):
    def submit(self, task_id: str, patches: tuple[str, ...]) -> MacResult:
        self._patches(self._records.load(task_id), patches)
        with self._records.change(task_id) as task:
            _signing(task)
            for path in patches:
                self.reviewed(task, path)
            waiting = MacResult(state="waiting", task_id=task.id, input_version=task.input_version)
            task.build, task.done = Build(patches=patches, result=waiting), False
        self.site.get(SessionLog).append(task, "mac_submitted", ", ".join(patches))
        return waiting

    def result(self, task_id: str) -> MacResult:
        if not (build := self._records.load(task_id).build):
            raise Refused("no_build", "no build of the task's present patches and inputs was asked for")
        return build.result

    def order(self, task_id: str) -> MacOrder | None:
        task = self._records.load(task_id)
        if not task.build or task.build.result.state != "waiting":
            return None
        patches = self._patches(task, task.build.patches)
        return MacOrder(task_id=task.id, input_version=task.input_version, patches=patches)

    def accept(self, task_id: str, product: bytes, log: str, receipt: receipts.Receipt) -> None:
        task, vault = self._records.load(task_id), self.site.get(Vault)
        if not (build := task.build) or build.result.state != "waiting":
            raise Refused("no_build", "no build of this task is waiting")
        facts: dict[str, object] = {"build_log": vault.mask(task.spec.workspace_id, log)}
        try:
            self.check_receipt(task, product, log, receipt)
            self.check_product(task, product)
            check_no_secret([log.encode(), product], vault.secrets(task.spec.workspace_id))
            sha256 = self.site.get(Staging).keep(task, product)
            facts |= {"state": "signed", "node_id": receipt.node_id, "product_sha256": sha256}
        except Refused as refusal:
            facts |= {"state": "refused", "cause": _CAUSES.get(refusal.code, refusal.code), "reason": refusal.message}
        result = build.result.model_copy(update=facts)
        with self._records.change(task_id) as task:
            if task.build != build:
                raise Refused("no_build", "the task's patches or inputs changed during the build")
            task.build = Build(patches=build.patches, result=result)
            if result.state == "signed":
                task.build.receipt = receipt.model_dump_json(indent=2)
            else:
                task.failure = Failure(cause="mac_build_failed", reason=f"{result.cause}: {result.reason}")
        self.site.get(SessionLog).append(task, "mac_result", result.state)

    def reviewed(self, task: TaskState, path: str) -> Artifact:
        return returns.approved(task, path)

    def check_receipt(self, task: TaskState, product: bytes, log: str, receipt: receipts.Receipt) -> None:
        receipts.verify(
            receipt,
            self._node_keys(task),
            task_id=task.id,
            input_version=task.input_version,
            product_sha256=digest(product),
            build_log_sha256=digest(log.encode()),
        )

    def check_product(self, task: TaskState, product: bytes) -> None:
        if not (verdict := self.verdict(task, product)).ok:
            raise Refused("bad_signature", verdict.reason)

    def verdict(self, task: TaskState, product: bytes) -> mac.Verdict:
        signing = _signing(task)
        return mac.verify(product, mac.Policy(signing.team_id, mac.Kind(signing.kind), self.roots(task)))

    def roots(self, task: TaskState) -> tuple[bytes, ...]:
        pem = self.site.get(Switches).get(task.id, "mac-root")
        return (*mac.apple_roots(), *([ssl.PEM_cert_to_DER_cert(pem)] if pem else []))

    def _node_keys(self, task: TaskState) -> Mapping[str, Ed25519PublicKey]:
        pems = {path.stem: path.read_text() for path in (self.site.folder / "mac-nodes").glob("*.pem")}
        if stand_in := self.site.get(Switches).get(task.id, "mac-node"):
            pems[STAND_IN] = stand_in
        return {node: load_public_key(pem) for node, pem in pems.items()}

    def _patches(self, task: TaskState, paths: tuple[str, ...]) -> dict[str, bytes]:
        return {path: self.site.get(Staging).read(task, self.reviewed(task, path)) for path in paths}

    @property
    def _records(self) -> Records:
        return self.site.get(Records)


def _signing(task: TaskState) -> Signing:
    if not task.spec.signing:
        raise Refused("no_apple_work", "the task names no Team ID to sign with")
    return task.spec.signing
