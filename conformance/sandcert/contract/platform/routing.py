"""From a message on some channel to a user, and from the user to a sandbox."""

from typing import Literal, Protocol

from pydantic import Field

from sandcert.contract.platform import Record, topic
from sandcert.contract.platform.organisations import User

Mode = Literal["user_sandbox", "dedicated_sandbox", "agent_direct"]
Language = Literal["en", "zh"]


class Orchestrator(Record):
    """Where an AI agent is configured to run its tools."""

    mode: Mode = "user_sandbox"
    sandbox_id: str | None = Field(default=None, description="Used only by `dedicated_sandbox`.")
    url: str | None = Field(default=None, description="Used only by `agent_direct`.")


class Route(Record):
    sandbox_id: str | None = Field(default=None, description="In the two managed modes.")
    url: str | None = Field(default=None, description="In `agent_direct`.")


class Reply(Record):
    user: str = Field(description="Whom the sender was taken for.")
    route: Route | None = None
    cause: str | None = Field(
        default=None,
        description="Without a route: a refusal of `routing.route`, or `no_public_url` if no link would work.",
    )
    text: str = Field(default="", repr=False, description="Without a route: what the sender is told, in plain words.")
    link: str | None = Field(
        default=None,
        repr=False,
        description="The install link in `text`. Its `token` parameter is an enrollment ticket.",
    )


@topic("identity")
class Identity(Protocol):
    """A channel is any key, such as `wecom`, `feishu`, `wechat_kf`, `web` or `openai_api`."""

    def resolve(self, organisation: str, channel: str, sender: str) -> User:
        """The user with this id on this channel. An unknown sender gets a placeholder, once.

        Refusals: `not_found`, `invalid`.
        """

    def link(self, user: str, member: str, channel: str, sender: str) -> None:
        """As an admin, make `sender` the member's id on this channel, in place of any earlier one.

        Refusals: `forbidden`, `not_found`, `identity_taken` (it is another user's), `invalid`.
        """


@topic("routing")
class Routing(Protocol):
    def route(self, user: str, orchestrator: Orchestrator) -> Route:
        """Where this user's tool calls go now. There is no fallback.

        Refusals: `offline`, `no_sandbox` (the user has none that is bound), `not_found` (the configuration
        names no dedicated sandbox of this organisation), `revoked`, `disabled`, `unlicensed`, `invalid`.
        """

    def fit_for_production(self, orchestrator: Orchestrator) -> bool:
        """Whether its mode has health checks and audit."""


@topic("messages")
class Messages(Protocol):
    def deliver(
        self, organisation: str, channel: str, sender: str, language: Language, orchestrator: Orchestrator
    ) -> Reply:
        """Take a message: find the sender's user, route, and explain a routing failure to the sender.

        Refusals: `not_found`, `invalid`.
        """
