"""The `stand_in_mac` hook: a node that builds nothing, and signs a receipt for whatever it is told to."""

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from sandcert.contract.manifests import digest
from sandcert.contract.platform.mac import MacOrder, StandInBuild
from sandcert.evidence.mac import receipt as receipts
from sandcert_reference.secret import kept_secret
from sandcert_reference.site import Service
from sandcert_reference.tasks.mac import STAND_IN, Macs
from sandcert_reference.tasks.switches import Switches


class StandInMac(Service):
    def attach(self, task_id: str, root_pem: str | None) -> str:
        self.site.get(Switches).set(task_id, "mac-node", self.public_key())
        self.site.get(Switches).set(task_id, "mac-root", root_pem)
        return STAND_IN

    def order(self, task_id: str) -> MacOrder | None:
        return self.site.get(Macs).order(task_id)

    def answer(self, task_id: str, build: StandInBuild) -> None:
        exit_code, status = (0, "pass") if build.succeeded else (65, "fail")
        receipt = receipts.Receipt.model_validate(
            {
                **build.model_dump(include={"task_id", "input_version", "product_sha256"}),
                "node_id": STAND_IN,
                "node_os": build.system,
                "node_os_version": "stand-in",
                "build_log_sha256": digest(build.build_log.encode()),
                "tools": [{"tool": "stand-in build", "exit_code": exit_code, "status": status}],
                "time": self.site.clock.now(),
            }
        )
        key = self._key() if build.enrolled else Ed25519PrivateKey.generate()
        self.site.get(Macs).accept(task_id, build.product, build.build_log, receipts.sign(receipt, key))

    def public_key(self) -> str:
        """In PEM form, for whoever checks an exported receipt."""
        return receipts.public_pem(self._key())

    def _key(self) -> Ed25519PrivateKey:
        kept = kept_secret(
            self.site.folder / "stand-in-mac.key", lambda: Ed25519PrivateKey.generate().private_bytes_raw()
        )
        return Ed25519PrivateKey.from_private_bytes(kept)
