"""The exceptions that cross the contract. The type says whose fault it was."""


class SandboxGone(Exception):
    """The call was made on a sandbox that has ended."""


class Unsupported(Exception):
    """The target cannot express an argument or operation. The requirement is not tested."""


class Unavailable(Exception):
    """Quota, rate limit or outage. The requirement is an error, never the vendor's failure."""


class RateLimited(Unavailable):
    """The target refused the call before acting on it, and asks for a pause of `retry_after` seconds."""

    def __init__(self, message: str, retry_after: float = 1.0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Refused(Exception):
    """A platform said no on purpose. `code` is the cause that requirements compare; `message` is for people."""

    def __init__(self, code: str, message: str = "") -> None:
        super().__init__(f"{code}: {message}" if message else code)
        self.code = code
        self.message = message


class UsageError(Exception):
    """Wrong use or configuration, such as a bad key, image or file. The command exits with status 2."""
