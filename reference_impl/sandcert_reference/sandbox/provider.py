"""Makes and finds sandboxes."""

import contextlib
import copy
import hmac
import os
import re
import secrets
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from sandcert.contract.declaration import Declaration
from sandcert.contract.errors import SandboxGone, Unsupported
from sandcert_reference.sandbox.account import Account
from sandcert_reference.sandbox.handle import NamespaceSandbox, checked
from sandcert_reference.sandbox.launch import LAUNCHER
from sandcert_reference.sandbox.link import Link, names
from sandcert_reference.sandbox.runtime import limits, linux


class NamespaceProvider:
    """Without a folder, its sandboxes end when it is closed or this process ends, however that happens.

    With one, every process that names the folder has the same sandboxes. They outlive `close` and the process, and
    end with their lifetime, a `sweep`, or the removal of the folder.
    """

    def __init__(self, folder: Path | str | None = None) -> None:
        # Before 5.14 the limit on processes counts all of the user's, also those outside the sandbox.
        if sys.platform != "linux" or [*map(int, re.findall(r"\d+", os.uname().release))] < [5, 14]:
            raise Unsupported("Linux namespaces are unavailable (this is not Linux 5.14 or later)")
        self._account = Account(Path(folder) if folder else None)
        self._tenant = 0
        self._label = ""
        self.declaration = Declaration(
            versions={"linux": os.uname().release},
            limits={
                "max_lifetime": limits.LIFETIME,
                "max_file_bytes": limits.FILE_BYTES,
                "disk_bytes": limits.DISK_BYTES,
                "memory_bytes": limits.MEMORY_BYTES,
                "max_processes": limits.PROCESSES,
            },
            notes=(
                "The sandboxes are Linux namespaces, with this machine's /usr read-only as their image.",
                "The memory limit holds for each process, not for their sum.",
            ),
        )

    def create(self, *, lifetime: float, network: bool) -> NamespaceSandbox:
        return self._create(lifetime, network, auto_pause=False)

    def create_auto_pausing(self, *, lifetime: float, network: bool) -> NamespaceSandbox:
        return self._create(lifetime, network, auto_pause=True)

    def create_with_setup(self, setup: str, *, lifetime: float, network: bool) -> NamespaceSandbox:
        sandbox = self.create(lifetime=lifetime, network=network)
        try:
            result = sandbox.run(setup, timeout=lifetime)
            if result.exit_code != 0:
                raise RuntimeError(f"the setup ended with status {result.exit_code}: {result.stderr[-500:]!r}")
        except BaseException:
            sandbox.destroy()
            raise
        return sandbox

    def list(self) -> Sequence[str]:
        return [self._link(name).id for name in names(self._prefix(3))]

    def connect(self, sandbox_id: str) -> NamespaceSandbox:
        return self._handle(self._find(sandbox_id))

    def other_tenant(self) -> Self:
        other = copy.copy(self)
        other._tenant += 1
        return other

    def deployment(self, label: str) -> Self:
        other = copy.copy(self)
        other._label = label
        return other

    def sweep(self) -> None:
        self._destroy_all(self._prefix(3))

    def end_behind_back(self, sandbox_id: str) -> None:
        link = self._find(sandbox_id)
        with link.ending() as warden:
            linux.signal_process(warden, signal.SIGKILL)
        with contextlib.suppress(SandboxGone):
            link.call("status")  # the agent dies after its warden, and is listed until then

    def restart(self) -> None:
        """The service is only its launcher: each sandbox keeps its own state."""
        LAUNCHER.release(self._account)

    def lose_next_reply(self, sandbox_id: str) -> None:
        self._find(sandbox_id).call("lose_next_reply")

    def plant(self, name: str, data: bytes) -> str:
        """Open to every user, so that only the sandbox's walls protect it."""
        folder = self._account.canary_folder()
        path = folder / Path(name).name
        path.write_bytes(data)
        for each, mode in ((path, 0o666), (folder, 0o755), (folder.parent, 0o711)):
            each.chmod(mode)
        return str(path)

    def unplant(self, path: str) -> bytes:
        data = Path(path).read_bytes()
        Path(path).unlink()
        return data

    def close(self) -> None:
        self._account.close()
        if not self._account.key_file:
            self._destroy_all(self._prefix(1))
        LAUNCHER.release(self._account)

    def _create(self, lifetime: float, network: bool, auto_pause: bool) -> NamespaceSandbox:
        link = self._link(f"{self._prefix(3)}sbx{secrets.token_hex(8)}")
        self._account.launch(link, checked(lifetime), bool(network), auto_pause)
        return self._handle(link)

    def _prefix(self, depth: int) -> str:
        """A sandbox's name is sandcert/ACCOUNT/TENANT/LABEL/ID."""
        parts = (self._digest("account").hex()[:16], str(self._tenant), self._digest(f"label {self._label}").hex()[:16])
        return "/".join(("sandcert", *parts[:depth], ""))

    def _find(self, sandbox_id: str) -> Link:
        for link in map(self._link, names(self._prefix(2))):
            if link.id == sandbox_id:
                return link
        raise SandboxGone(f"there is no sandbox {sandbox_id}")

    def _destroy_all(self, prefix: str) -> None:
        for name in names(prefix):
            self._handle(self._link(name)).destroy()

    def _link(self, name: str) -> Link:
        return Link(name, self._digest(name))

    def _handle(self, link: Link) -> NamespaceSandbox:
        return NamespaceSandbox(link, self._account.endpoint)

    def _digest(self, text: str) -> bytes:
        return hmac.digest(self._account.key, text.encode(), "sha256")
