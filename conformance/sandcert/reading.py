"""Reading the files that users write, with errors that name the cause."""

from pathlib import Path

from pydantic import ValidationError

from sandcert.contract.errors import UsageError

_MOST_PROBLEMS = 5


def read_text(path: Path, max_bytes: int) -> str:
    try:
        if path.stat().st_size > max_bytes:
            raise UsageError(f"{path}: larger than the limit of {max_bytes:,} bytes")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise UsageError(f"{path}: not UTF-8 text (byte {error.start}); save it as UTF-8") from None
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None


def describe(error: ValidationError) -> str:
    """Each problem with its place. Values are left out, since one may be a secret."""
    problems = []
    for problem in error.errors()[:_MOST_PROBLEMS]:
        message = "unknown field" if problem["type"] == "extra_forbidden" else problem["msg"]
        place = ".".join(map(str, problem["loc"]))
        problems.append(": ".join(filter(None, (place, message.removeprefix("Value error, ")))))
    return "; ".join(problems)
