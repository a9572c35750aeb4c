"""Makes and finds containers. They carry a label and their own timer, so nothing depends on testcontainers' reaper."""

import contextlib
import copy
import ipaddress
import math
import secrets
from collections.abc import Sequence
from importlib import metadata
from typing import Any, Self

from docker.errors import APIError, DockerException, NotFound
from testcontainers.core.docker_client import DockerClient

from sandcert.contract.declaration import Declaration
from sandcert.contract.errors import SandboxGone, Unavailable, Unsupported, UsageError
from sandcert.drivers.docker.container import TIMER, DockerSandbox, remove, translated

_RUN, _DEPLOYMENT = "sandcert.run", "sandcert.deployment"
_MEMORY_BYTES, _PROCESSES = 512 << 20, 512


def connect() -> DockerClient:
    """To the engine that DOCKER_HOST names, or else the default one."""
    try:
        return DockerClient(max_pool_size=64, timeout=120)
    except (DockerException, OSError) as error:
        raise Unavailable(f"no Docker engine answers ({error}); start one, or set DOCKER_HOST") from None


class DockerProvider:
    """Providers that are given the same `shared` name have the same containers, and `close` leaves those running."""

    def __init__(self, client: DockerClient, image: str, shared: str | None = None) -> None:
        self._client, self._api, self._image = client, client.client.api, image
        self._shared = bool(shared)
        self._labels = {_RUN: shared or secrets.token_hex(8), _DEPLOYMENT: "default"}
        with translated():
            found, engine = self._find_image(), self._api.info()
            self._bridge = next(iter(self._api.networks(names=["^bridge$"])), None)
        config = found.get("Config") or {}
        self._folder = config.get("WorkingDir") or ("/tmp" if config.get("User") else "/sandcert")
        self._options: dict[str, Any] = {}
        limits = {}
        if engine.get("MemoryLimit") and engine.get("SwapLimit"):
            limits["memory_bytes"] = self._options["mem_limit"] = self._options["memswap_limit"] = _MEMORY_BYTES
        if engine.get("PidsLimit"):
            limits["max_processes"] = self._options["pids_limit"] = _PROCESSES
        self.declaration = Declaration(
            versions={
                "docker": engine["ServerVersion"],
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
        with translated():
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
                **self._options,
            )
            try:
                self._client.start(container)
            except APIError as error:
                remove(self._api, container.short_id)
                if '"sh"' in str(error.explanation):
                    raise UsageError(f"the image {self._image} has no sh: {error.explanation}") from None
                raise
        return DockerSandbox(self._api, container.short_id, self._folder)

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

    def _remove_all(self, labels: dict[str, str]) -> None:
        for container in self._containers(labels, stopped_too=True):
            remove(self._api, container)

    def _containers(self, labels: dict[str, str], stopped_too: bool = False) -> Sequence[str]:
        wanted = [f"{name}={value}" for name, value in labels.items()]
        with translated():
            return [each["Id"][:12] for each in self._api.containers(all=stopped_too, filters={"label": wanted})]

    def _find_image(self) -> Any:
        try:
            with contextlib.suppress(NotFound):
                return self._client.client.images.get(self._image).attrs
            return self._client.client.images.pull(self._image).attrs
        except DockerException as error:
            cause = getattr(error, "explanation", error)
            raise UsageError(f"the engine has no image {self._image!r} and cannot pull it: {cause}") from None

    def _host_address(self, engine: Any) -> str | None:
        if not self._bridge or not self._api.base_url.startswith("http+docker://local"):
            return None
        if "Docker Desktop" in engine.get("OperatingSystem", ""):
            return "host.docker.internal"
        for each in self._bridge["IPAM"]["Config"] or ():
            if (subnet := ipaddress.ip_network(each["Subnet"], strict=False)).version == 4:
                return str(each.get("Gateway") or subnet[1])
        return None
