"""A Docker engine with the image that `.ci/docker.sh` imports."""

import contextlib
import functools

import docker

from support.needs import need

IMAGE = "sandcert-busybox"


def need_docker():
    need(_has_image(), f'a Docker engine with the image {IMAGE}: eval "$(.ci/docker.sh)"')


def containers():
    """The ids of sandcert's containers, stopped ones too."""
    with contextlib.closing(docker.from_env()) as client:
        return {each["Id"][:12] for each in client.api.containers(all=True, filters={"label": "sandcert.run"})}


@functools.cache
def _has_image():
    with contextlib.suppress(docker.errors.DockerException), contextlib.closing(docker.from_env()) as client:
        return bool(client.images.list(IMAGE))
    return False
