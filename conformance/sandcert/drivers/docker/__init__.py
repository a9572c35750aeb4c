"""`docker:IMAGE`: each sandbox is a container, with the engine's default confinement."""

from sandcert.drivers.docker.client import connect
from sandcert.drivers.docker.engine import DockerProvider


def provider(argument: str) -> DockerProvider:
    return DockerProvider(connect(), argument.strip())
