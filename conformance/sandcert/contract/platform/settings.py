"""An organisation's sandbox settings."""

from typing import Protocol

from pydantic import Field

from sandcert.contract.platform import Record, topic


class OrganisationSettings(Record):
    enabled: bool = Field(
        default=True,
        description="Off stops every sandbox function of the organisation. Looking and revoking may go on.",
    )
    api_url: str = Field(default="", description="Where the platform's backend finds the sandbox server.")
    agent_facing_url: str = Field(
        default="", description="Where an employee's computer finds it. Install commands use only this."
    )
    public_base_url: str = Field(default="", description="What links in messages are built from.")
    default_image: str = ""
    has_api_token: bool = False


class SettingsChange(Record):
    """None leaves a setting as it is, and empty text clears it."""

    enabled: bool | None = None
    api_url: str | None = None
    agent_facing_url: str | None = None
    public_base_url: str | None = None
    default_image: str | None = None
    api_token: str | None = Field(None, repr=False)


@topic("settings")
class Settings(Protocol):
    def read(self, user: str) -> OrganisationSettings:
        """Show an admin the settings, never the token. Refusals: `forbidden`."""

    def update(self, user: str, change: SettingsChange) -> OrganisationSettings:
        """Change the settings, as an admin: all that is given, or nothing. Refusals: `forbidden`, `invalid`."""


@topic("token_store", hook=True)
class TokenStore(Protocol):
    """Shows how an organisation's API token is kept."""

    def stored(self, organisation: str) -> bytes:
        """The token's bytes in the database, as a thief of a backup would find them."""

    def opened(self, organisation: str, wrong_key: bool = False) -> str:
        """The token as the backend would send it. With `wrong_key`, as if the platform's key had been changed.

        Refusals: `wrong_key`.
        """
