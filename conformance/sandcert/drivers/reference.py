"""The reference's sandbox: Linux namespaces, else Docker, else none. It never runs a command unisolated."""

import contextlib
import dataclasses
import functools
from pathlib import Path

from sandcert.contract.errors import SandboxGone, Unavailable, Unsupported, UsageError
from sandcert.contract.sandbox import Provider, Sandbox

_LOCAL_IMAGE, _IMAGE = "sandcert-busybox", "busybox:1.37"


def provider(folder: Path | None = None) -> Provider:
    """With a folder, every process that names it has the same sandboxes, and they outlive those processes."""
    if not (obstacle := _namespace_obstacle()):
        from sandcert_reference.sandbox import NamespaceProvider

        return NamespaceProvider(folder)
    try:
        return _on_docker(obstacle, folder)
    except (Unavailable, UsageError) as error:
        return _NoSandbox(
            f"the reference has no sandbox: {obstacle}, and {error}. Allow user namespaces (on Ubuntu: "
            "sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0), start Docker, or give --sandbox"
        )


@functools.cache
def _namespace_obstacle() -> str | None:
    """Only trying tells: a kernel, a container or AppArmor can refuse any step."""
    from sandcert_reference.sandbox import NamespaceProvider

    try:
        with contextlib.closing(NamespaceProvider()) as namespaces:
            namespaces.create(lifetime=60, network=False).run(":", timeout=30)
    except (Unsupported, Unavailable) as obstacle:
        return str(obstacle)
    except (OSError, ValueError, SandboxGone) as error:
        return f"Linux namespaces are unavailable ({error})"
    return None


def _on_docker(obstacle: str, folder: Path | None) -> Provider:
    from sandcert.drivers.docker.client import connect
    from sandcert.drivers.docker.engine import DockerProvider

    client = connect()
    image = _LOCAL_IMAGE if client.client.images.list(_LOCAL_IMAGE) else _IMAGE
    docker = DockerProvider(client, image, shared=str(folder.resolve()) if folder else None)
    note = f"{obstacle}, so the reference's sandboxes are Docker containers of {image}."
    docker.declaration = dataclasses.replace(docker.declaration, notes=(note,))
    return docker


class _NoSandbox:
    def __init__(self, cause_and_cure: str) -> None:
        self._cause_and_cure = cause_and_cure

    def create(self, *, lifetime: float, network: bool) -> Sandbox:
        raise Unsupported(self._cause_and_cure)
