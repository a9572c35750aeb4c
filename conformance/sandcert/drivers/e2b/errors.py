"""The SDK's exceptions in the contract's terms. What is not translated counts against the service."""

import contextlib
from collections.abc import Iterator

import httpx
from e2b import exceptions as sdk
from e2b.envd.rpc import is_transport_failure

from sandcert.contract.errors import RateLimited, Unavailable, Unsupported

_GATEWAY_TROUBLE = (502, 504)
_NOT_SERVED = (405, 501)


def status_of(error: BaseException) -> int:
    return getattr(error, "status_code", None) or 0


@contextlib.contextmanager
def outages() -> Iterator[None]:
    try:
        yield
    except sdk.RateLimitException as error:
        raise RateLimited(str(error)) from error
    except (sdk.ServiceBusyException, httpx.TransportError) as error:
        raise Unavailable(f"the service is not available: {error!r}") from error
    except Exception as error:
        if is_transport_failure(error):
            raise Unavailable(f"the connection to the sandbox broke: {error!r}") from error
        raise


@contextlib.contextmanager
def control_plane() -> Iterator[None]:
    with outages():
        try:
            yield
        except KeyError as field:
            raise Unsupported(f"the reply lacks the field {field}, which this version of the SDK requires") from field
        except sdk.SandboxException as error:
            if status_of(error) in _GATEWAY_TROUBLE:
                raise Unavailable(f"the service is not available: {error}") from error
            if status_of(error) in _NOT_SERVED:
                raise Unsupported(f"the service does not serve this call of the SDK: {error}") from error
            raise


def is_deadline(error: Exception) -> bool:
    """The SDK's time-out class also stands for a lost sandbox and a cancelled call; only the wording differs."""
    return type(error) is sdk.TimeoutException and "exceeding 'timeout'" in str(error)
