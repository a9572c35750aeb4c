"""The SDK's exceptions in the contract's terms. What is not translated counts against the service."""

import contextlib
import json
from collections.abc import Iterator

import httpx
from e2b import exceptions as sdk
from e2b.envd.rpc import is_transport_failure

from sandcert.contract.errors import RateLimited, Unavailable, Unsupported

_GATEWAY_TROUBLE = (502, 504)
_NOT_SERVED = (405, 501)
_FILE_GATEWAY_TROUBLE = ("503: ", "504: ")  # the SDK gives a file call's status only in words
_TOO_LARGE = ("too large", "larger than", "http 413")


def status_of(error: BaseException) -> int:
    return getattr(error, "status_code", None) or 0


@contextlib.contextmanager
def outages() -> Iterator[None]:
    try:
        yield
    except sdk.RateLimitException as error:
        if any(words in str(error).lower() for words in _TOO_LARGE):  # a refusal, which the SDK takes for a rate limit
            raise
        raise RateLimited(str(error)) from error
    except (sdk.ServiceBusyException, httpx.TransportError) as error:
        raise Unavailable(f"the service is not available: {error!r}") from error
    except Exception as error:
        if is_transport_failure(error):
            raise Unavailable(f"the connection to the sandbox broke: {error!r}") from error
        if isinstance(error, sdk.SandboxException) and str(error).startswith(_FILE_GATEWAY_TROUBLE):
            raise Unavailable(f"the service is not available: {error}") from error
        raise


@contextlib.contextmanager
def control_plane() -> Iterator[None]:
    with outages():
        try:
            yield
        except json.JSONDecodeError as error:  # the SDK reads an error's body before its status
            raise Unavailable(f"a gateway's page came in place of the service's reply: {error.doc[:200]!r}") from error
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
