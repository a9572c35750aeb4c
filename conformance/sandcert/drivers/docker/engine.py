"""Makes and finds containers. They carry a label and their own timer, so nothing depends on testcontainers' reaper."""

import contextlib
import copy
import ipaddress
import math
import secrets
from collections.abc import Sequence
from http import HTTPStatus
from importlib import metadata
from typing import Any, Self

from docker.errors import APIError, DockerException, NotFound
from testcontainers.core.docker_client import DockerClient

from sandcert.contract.declaration import Declaration
from sandcert.contract.errors import SandboxGone, Unavailable, Unsupported, UsageError
from sandcert.drivers.docker.container import TIMER, DockerSandbox, remove, translated

_RUN, _DEPLOYMENT = "sandcert.run", "sandcert.deployment"
_MEMORY_BYTES, _PROCESSES = 256 << 20, 256
_TOOLS = (
    "base64 cat chmod cp cut env find grep head id ln ls md5sum mkdir mv od rm sed seq sha256sum sleep sort stat tail "
    "tee timeout touch tr truncate wc yes"
)
_LACKS = f"""
for tool in {_TOOLS}; do command -v $tool >/dev/null || echo $tool; done
[ -w . ] || echo "a $PWD that its user can write to"
"""


def _is_outage(error: Exception) -> bool:
    return isinstance(error, APIError) and (
        error.is_server_error() or error.status_code == HTTPStatus.TOO_MANY_REQUESTS
    )


class DockerProvider:
    """Providers that are given the same `shared` name have the same containers, and `close` leaves those running."""

    def __init__(self, client: DockerClient, image: str, shared: str | None = None) -> None:
        self._client, self._api, self._image = client, client.client.api, image
        self._shared = bool(shared)
        self._labels = {_RUN: shared or secrets.token_hex(8), _DEPLOYMENT: "default"}
        with translated():
            found, engine = self._find_image(), self._api.info()
            self._bridge = self._find_bridge()
        # The engine makes a missing folder for root. The image's own may be `/`, or closed to the image's user.
        self._folder = "/tmp" if (found.get("Config") or {}).get("User") else "/sandcert"
        self._image_is_fit = False
        self._options: dict[str, Any] = {}
        limits = {}
        if engine.get("MemoryLimit") and engine.get("SwapLimit"):
            limits["memory_bytes"] = self._options["mem_limit"] = self._options["memswap_limit"] = _MEMORY_BYTES
        if engine.get("PidsLimit"):
            limits["max_processes"] = self._options["pids_limit"] = _PROCESSES
        self.declaration = Declaration(
            versions={
                "podman" if "BuildahVersion" in engine else "docker": engine["ServerVersion"],
                "image": found["Id"][:19],
                "testcontainers": metadata.version("testcontainers"),
                "docker-py": metadata.version("docker"),
            },
            supplies=frozenset({"lifetime", "timeout", "files", "parents"}),
            limits=limits,
            host_address=self._host_address(engine),
        )

    def create(self, *, lifetime: float, network: bool) -> DockerSandbox:
        if network and not self._bridge:
            raise Unsupported("this Docker engine has no bridge network, so a container cannot be given one")
        try:
            with translated():
                sandbox = DockerSandbox(self._api, self._start(lifetime, network), self._folder)
        except APIError as error:
            if "executable file" in str(error.explanation):
                raise UsageError(f"the image {self._image} has no sh: {error.explanation}") from None
            if self._image_is_fit and _is_outage(error):  # a full disk, or no address left
                raise Unavailable(f"the engine could not make a container: {error.explanation}") from None
            raise
        if not self._image_is_fit:
            self._check_image(sandbox)
        return sandbox

    def list(self) -> Sequence[str]:
        return self._containers(self._labels)

    def connect(self, sandbox_id: str) -> DockerSandbox:
        if sandbox_id not in self._containers({_RUN: self._labels[_RUN]}):
            raise SandboxGone(f"there is no sandbox {sandbox_id}")
        return DockerSandbox(self._api, sandbox_id, self._folder)

    def deployment(self, label: str) -> Self:
        other = copy.copy(self)
        other._labels = self._labels | {_DEPLOYMENT: label}
        return other

    def sweep(self) -> None:
        self._remove_all(self._labels)

    def close(self) -> None:
        with contextlib.closing(self._api):
            if not self._shared:
                self._remove_all({_RUN: self._labels[_RUN]})

    def _start(self, lifetime: float, network: bool) -> str:
        container = self._client.create(
            self._image,
            entrypoint=["sh", "-c", TIMER, "sandcert-timer"],
            command=[str(math.ceil(lifetime))],
            labels=self._labels,
            network="bridge" if network else "none",
            working_dir=self._folder,
            healthcheck={"test": ["NONE"]},
            auto_remove=True,
            use_config_proxy=False,
            init=False,  # the timer must be process 1, whatever the engine's default
            stop_signal="SIGKILL",  # Podman would give it 10 s to obey SIGTERM
            **self._options,
        )
        try:
            self._client.start(container)
        except APIError:
            remove(self._api, container.short_id)
            raise
        return str(container.short_id)

    def _check_image(self, sandbox: DockerSandbox) -> None:
        """What the image lacks would otherwise fail requirements in the engine's name."""
        with contextlib.suppress(SandboxGone):  # its lifetime may be shorter than this
            found = sandbox.run(_LACKS, timeout=60)
            if found.exit_code == 0 and found.stdout:
                sandbox.destroy()
                lacks = ", ".join(found.stdout.decode(errors="replace").splitlines())
                raise UsageError(f"the image {self._image} lacks what the probes need: {lacks}")
            self._image_is_fit = found.exit_code == 0

    def _remove_all(self, labels: dict[str, str]) -> None:
        for container in self._containers(labels, stopped_too=True):
            remove(self._api, container)

    def _containers(self, labels: dict[str, str], stopped_too: bool = False) -> Sequence[str]:
        wanted = [f"{name}={value}" for name, value in labels.items()]
        with translated():
            found = self._api.containers(all=True, filters={"label": wanted})  # else Podman leaves out the paused
        return [each["Id"][:12] for each in found if stopped_too or each["State"] in ("running", "paused")]

    def _find_image(self) -> Any:
        try:
            with contextlib.suppress(NotFound):
                return self._client.client.images.get(self._image).attrs
            return self._client.client.images.pull(self._image).attrs
        except DockerException as error:
            cause = getattr(error, "explanation", error)
            kind = Unavailable if _is_outage(error) else UsageError
            raise kind(f"the engine has no image {self._image!r} and cannot pull it: {cause}") from None

    def _find_bridge(self) -> Any:
        with contextlib.suppress(NotFound):
            return self._api.inspect_network("bridge")
        return None

    def _host_address(self, engine: Any) -> str | None:
        if not self._bridge or not self._api.base_url.startswith("http+docker://local"):
            return None
        if "Docker Desktop" in engine.get("OperatingSystem", ""):
            return "host.docker.internal"
        for each in self._bridge["IPAM"]["Config"] or ():
            if (subnet := ipaddress.ip_network(each["Subnet"], strict=False)).version == 4:
                return str(each.get("Gateway") or subnet[1])
        return None
