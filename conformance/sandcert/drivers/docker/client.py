"""Reaches the engine."""

import contextlib
import os
from collections.abc import Iterator

from docker import APIClient
from docker.errors import DockerException
from docker.transport import UnixHTTPAdapter
from testcontainers.core.docker_client import DockerClient, get_docker_host

from sandcert.contract.errors import Unavailable, UsageError

_BUNDLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


def connect() -> DockerClient:
    """To the engine that the `docker` command would use: DOCKER_HOST's, the current context's or the default one."""
    if (get_docker_host() or "").startswith("ssh://"):
        raise UsageError("an engine behind ssh:// is not supported; forward its socket (ssh -L) and set DOCKER_HOST")
    try:
        with _keeping_certificates() as environment:
            client = DockerClient(environment=environment, max_pool_size=64, timeout=120)
    except (DockerException, OSError) as error:
        raise Unavailable(f"no Docker engine answers ({error}); start one, or set DOCKER_HOST") from None
    client.client.api.trust_env = False  # no bundle or proxy later on either
    _share_connections(client.client.api)
    return client


@contextlib.contextmanager
def _keeping_certificates() -> Iterator[dict[str, str]]:
    """Gives the environment as it was, and puts it back.

    requests would trust a bundle in place of the engine's own authority. testcontainers sets DOCKER_HOST to a context's
    address, which parts it from the context's certificates.
    """
    before = dict(os.environ)
    for name in _BUNDLES:
        os.environ.pop(name, None)
    try:
        yield before
    finally:
        if "DOCKER_HOST" not in before:
            os.environ.pop("DOCKER_HOST", None)
        os.environ.update({name: before[name] for name in (*_BUNDLES, "DOCKER_HOST") if name in before})


def _share_connections(api: APIClient) -> None:
    """On a Unix socket the SDK has a pool for each URL, and closes the oldest even if a thread is about to use it."""
    if isinstance(adapter := api.get_adapter(api.base_url), UnixHTTPAdapter):
        pool = adapter.get_connection(api.base_url)
        vars(adapter)["get_connection"] = lambda url, proxies=None: pool
