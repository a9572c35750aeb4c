"""`docker:IMAGE`: each sandbox is a container, with the engine's default confinement."""

from sandcert.drivers.docker.engine import DockerProvider, connect


def provider(argument: str) -> DockerProvider:
    return DockerProvider(connect(), argument.strip())
