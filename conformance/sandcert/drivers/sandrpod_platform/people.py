"""Users as SandrPod has them: a sandbox belongs to the name of the token that registered it."""

import contextlib
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field

from sandcert.contract.errors import Refused, UsageError
from sandcert.contract.platform.organisations import Role, User
from sandcert.drivers.sandrpod.api import TOKENS, Api
from sandcert.text import conceal


@dataclass
class Person:
    user: User
    api: Api
    sandboxes: list[str] = field(default_factory=list)
    """Those attached for this person, oldest first."""
    may_allow_sessions: bool = False


class People:
    def __init__(self, admin: Api, on_removal: Callable[[str], None]) -> None:
        self._admin, self._on_removal = admin, on_removal
        self._people: dict[str, Person] = {}
        self._keys: dict[str, list[str]] = {}

    @staticmethod
    def check_admin(api: Api) -> None:
        if not api.token:
            raise UsageError("set SANDRPOD_TOKEN; on a server that has no token, the first one issued locks it")
        if not api.is_admin():
            raise UsageError("the token in SANDRPOD_TOKEN must be an admin's, to issue test keys")

    def create(self, name: str) -> str:
        return f"sandcert-{secrets.token_hex(6)}"

    def add_user(self, organisation: str, name: str, role: Role) -> User:
        user = User(id=f"sandcert-{secrets.token_hex(6)}", organisation=organisation, role=role, name=name)
        # SandrPod's role `admin` is the whole server's operator, which an organisation's admin is not.
        self._people[user.id] = Person(user, self._issue(user.id, "user"))
        return user

    def remove(self, organisation: str) -> None:
        for person in self._members(organisation):
            self._remove(person.user.id)

    def remove_all(self) -> None:
        with contextlib.ExitStack() as every:  # one that fails must not leave the others' keys
            for user in list(self._people):
                every.callback(self._remove, user)

    def get(self, user: str) -> Person:
        if user not in self._people:
            raise Refused("not_found", "there is no such user")
        return self._people[user]

    def _members(self, organisation: str) -> list[Person]:
        return [each for each in list(self._people.values()) if each.user.organisation == organisation]

    def sandboxes_of(self, organisation: str) -> list[str]:
        return [name for each in self._members(organisation) for name in each.sandboxes]

    def for_agent(self, user: str) -> Api:
        """Only an admin's key can register an agent; this one bears the user's name."""
        return self._issue(user, "admin")

    def _issue(self, user: str, role: str) -> Api:
        issued = self._admin.call("POST", TOKENS, json={"name": user, "role": role}).json()
        conceal([issued["key"]])  # an agent's commands inherit it
        self._keys.setdefault(user, []).append(issued["prefix"])
        return self._admin.with_token(issued["key"], "a key that it had just issued")

    def _remove(self, user: str) -> None:
        try:
            self._on_removal(user)
        finally:
            for prefix in self._keys.pop(user, ()):
                self._admin.call("DELETE", f"{TOKENS}/{prefix}")
            self._people.pop(user, None)
