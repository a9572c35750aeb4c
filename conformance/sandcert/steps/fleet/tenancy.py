"""Organisations that a case may use: ones that it makes, or else ones that the user declared disposable."""

import contextlib
import threading

from sandcert.contract.errors import Unsupported
from sandcert.contract.platform.organisations import Organisations, Role, User
from sandcert.engine.checks import NotTested
from sandcert.engine.trial import Trial


class Tenancy:
    def __init__(self, trial: Trial) -> None:
        self._trial = trial
        self._declared: list[str] | None = None
        self._made: list[str] = []
        self._prefix = trial.unique()
        self._held = contextlib.ExitStack()
        trial.cleanup.callback(self.release)

    def organisation(self) -> str:
        if self._declared is None:
            with contextlib.suppress(Unsupported, NotTested):
                self._made.append(self._trial.topic(Organisations).create(self._trial.unique("org")))
                return self._made[-1]
            self._declared = self._lease()
        if not self._declared:
            raise NotTested(
                "the platform cannot make an organisation, and `disposable_organisations` names too few for this"
            )
        return self._declared.pop(0)

    def user(self, organisation: str, name: str, role: Role = "member") -> User:
        return self._trial.topic(Organisations).add_user(organisation, self._trial.unique(name.lower()), role)

    def is_declared(self, organisation: str) -> bool:
        """It outlives the case, which must put back what it changes there."""
        return organisation not in self._made

    def fresh(self, sender: str) -> str:
        """A sender's id that no earlier case has used in these organisations."""
        return sender if self._declared is None else f"{self._prefix}-{sender}"

    def release(self) -> None:
        with self._held:
            while self._made:
                self._trial.topic(Organisations).remove(self._made.pop())
        self._declared = None

    def _lease(self) -> list[str]:
        """One case at a time has them all, since a case may switch an organisation off."""
        turn = self._trial.once(_turn)
        while not turn.acquire(timeout=0.1):
            self._trial.sleep(0)  # lets Ctrl-C in
        self._held.callback(turn.release)
        return list(self._trial.settings.disposable_organisations)


def _turn(trial: Trial, stack: contextlib.ExitStack) -> threading.Lock:
    return threading.Lock()
