"""Questions to the computer's owner, who sees and answers them through the platform."""

import contextlib
import secrets
import threading
from concurrent.futures import Future, InvalidStateError

from sandcert.contract.errors import Refused
from sandcert.contract.platform.machines import Access, Prompt
from sandcert_reference.agent.wire import PROMPT_SECONDS, printable


class Owner:
    def __init__(self, patience: float = PROMPT_SECONDS) -> None:
        self.patience = patience
        self.turn = threading.Lock()
        """Held while asking, so that questions come one at a time."""
        self._open: tuple[Prompt, Future[str]] | None = None

    def ask(self, path: str, access: Access) -> str | None:
        """None if no answer came in time."""
        answer: Future[str] = Future()
        self._open = Prompt(id=secrets.token_hex(8), path=printable(path), access=access), answer
        try:
            return answer.result(self.patience)
        except TimeoutError:
            return None if answer.cancel() else answer.result()
        finally:
            self._open = None

    def pending(self) -> list[Prompt]:
        asked = self._open
        return [asked[0]] if asked and not asked[1].done() else []

    def answer(self, prompt_id: str, answer: str) -> None:
        if (asked := self._open) and asked[0].id == prompt_id:
            with contextlib.suppress(InvalidStateError):
                return asked[1].set_result(answer)
        raise Refused("not_found", "that prompt has been answered or has timed out")
