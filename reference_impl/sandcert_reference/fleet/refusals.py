"""Saying no: the words for each cause, and the checks on what callers send."""

from typing import get_args

from sandcert.contract.errors import Refused

LONGEST_TEXT = 256
LONGEST_PATH = 4096
LARGEST_PAGE = 1000

_WORDS = {
    "bad_credential": "this is not the credential of any enrolled machine",
    "disabled": "sandboxes are switched off for this organisation",
    "forbidden": "this needs an admin",
    "identity_taken": "this id on this channel belongs to another user",
    "name_taken": "a sandbox with this name exists; names are unique across all organisations",
    "no_sandbox": "this user has no sandbox installed",
    "not_found": "there is no such sandbox",
    "offline": "the sandbox is not online",
    "revoked": "the sandbox was revoked",
    "slot_taken": "a machine is bound already; unbind it first",
    "ticket_expired": "the ticket has expired; ask for a new one",
    "ticket_invalid": "this is not an enrollment ticket of this platform",
    "ticket_used": "the ticket's sandbox has a machine bound already",
    "wrong_organisation": "the ticket is for another organisation",
}


def refusal(cause: str) -> Refused:
    return Refused(cause, _WORDS[cause])


def refuse_if(cause: str | None) -> None:
    if cause:
        raise refusal(cause)


def plain(text: str, what: str, *, longest: int = LONGEST_TEXT, optional: bool = False) -> str:
    """Text that is safe to store and look up. PostgreSQL takes no NUL, and UTF-8 no lone surrogate."""
    if len(text) > longest:
        raise Refused("invalid", f"{what} is longer than {longest} characters")
    if not (optional or text.strip()):
        raise Refused("invalid", f"{what} is empty")
    if any(char < " " or "\x7f" <= char <= "\x9f" or "\ud800" <= char <= "\udfff" for char in text):
        raise Refused("invalid", f"{what} holds a control character")
    return text


def one_of(text: str, choices: object, what: str) -> None:
    """`choices` is a `Literal`."""
    if text not in get_args(choices):
        raise Refused("invalid", f"{what} must be one of {', '.join(get_args(choices))}")


def page_size(limit: int) -> int:
    if not 1 <= limit <= LARGEST_PAGE:
        raise Refused("invalid", f"the limit must be from 1 to {LARGEST_PAGE}")
    return limit
