"""What a provider shares with its other tenants and deployments: a key, a lifeline, and what to clean up."""

import contextlib
import os
import secrets
import shutil
import tempfile
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from sandcert.contract.capabilities import Endpoint
from sandcert.contract.errors import Unavailable, Unsupported
from sandcert_reference.sandbox.launch import LAUNCHER, LaunchError
from sandcert_reference.sandbox.link import Link
from sandcert_reference.sandbox.runtime import linux, wire
from sandcert_reference.secret import kept_secret

if TYPE_CHECKING:
    from sandcert_reference.sandbox.endpoints import Endpoints


class Account:
    def __init__(self, folder: Path | None) -> None:
        self.key_file = folder.resolve() / "sandboxes.key" if folder else None
        if self.key_file:
            self.key_file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        self.key = kept_secret(self.key_file, secrets.token_bytes) if self.key_file else secrets.token_bytes()
        self._changed = threading.Condition()
        self._launching = 0
        self._closed = False
        self._endpoints: Endpoints | None = None
        self._canaries: Path | None = None

    def launch(self, link: Link, lifetime: float, network: bool, auto_pause: bool) -> None:
        with contextlib.ExitStack() as stack:
            with self._changed:
                if self._closed:
                    raise Unavailable("the provider is closed")
                self._launching += 1
            stack.callback(self._launched)
            lifeline = os.open(self.key_file, os.O_PATH) if self.key_file else linux.open_process(os.getpid())
            stack.callback(os.close, lifeline)
            order = (link.id, link.address, link.key, lifetime, network, auto_pause, bool(self.key_file))
            try:
                LAUNCHER.launch(self, wire.SANDBOX, [lifeline], *order).close()
            except LaunchError as error:
                if error.is_passing:
                    raise Unavailable(f"no sandbox can be made now ({error})") from None
                raise Unsupported(f"Linux namespaces are unavailable ({error})") from None

    def endpoint(self, link: Link, path: str) -> Endpoint:
        from sandcert_reference.sandbox.endpoints import Endpoints

        with self._changed:
            self._endpoints = self._endpoints or Endpoints()
            return self._endpoints.offer(link, path)

    def canary_folder(self) -> Path:
        with self._changed:
            self._canaries = self._canaries or Path(tempfile.mkdtemp(prefix="sandcert-canaries-"))
            return Path(tempfile.mkdtemp(dir=self._canaries))

    def close(self) -> None:
        """Once this returns, no more sandboxes appear."""
        with self._changed:
            self._closed = True
            self._changed.wait_for(lambda: not self._launching)
            if self._endpoints:
                self._endpoints.close()
            if self._canaries:
                shutil.rmtree(self._canaries)
            self._endpoints = self._canaries = None

    def _launched(self) -> None:
        with self._changed:
            self._launching -= 1
            self._changed.notify_all()
