"""An organisation's settings and licence, its API token, and the install commands that follow from them."""

import base64
import re
from typing import Any, cast

from sandcert.contract.platform.organisations import Licences, Tier
from sandcert.contract.platform.settings import OrganisationSettings, Settings, SettingsChange, TokenStore
from sandcert.engine.checks import NotTested, attempt, expect, expect_equal
from sandcert.steps.fleet.people import words
from sandcert.steps.fleet.world import Fleet, act, fact

# What a POSIX shell takes literally: an escaped character or single quotes. Double quotes still expand.
_QUOTING = re.compile(r"""\\.|'[^']*'|("(?:\\.|[^"\\])*")""")


def _change(fleet: Fleet, user: str, name: str, value: object) -> OrganisationSettings:
    settings, actor = fleet.trial.topic(Settings), fleet.users[user]
    if fleet.tenancy.is_declared(actor.organisation) and actor.role == "admin":
        before: dict[str, Any] = {name: getattr(settings.read(actor.id), name, "")}
        fleet.trial.cleanup.callback(settings.update, actor.id, SettingsChange(**before))
    return settings.update(actor.id, SettingsChange.model_validate({name: value}))


def _command(fleet: Fleet, holder: str) -> str:
    fleet.settle()
    return fleet.invitations[holder][-1].command or ""


@act('<user> sets <name> to "<text>"')
def sets(fleet: Fleet, user: str, name: str, text: str) -> None:
    _change(fleet, user, name, text)


@act('<user> tries to set <name> to "<text>"')
def tries_to_set(fleet: Fleet, user: str, name: str, text: str) -> None:
    """A platform may refuse a bad value here, or deal with it where it is used."""
    outcome = attempt(lambda: _change(fleet, user, name, text))
    if outcome.error:
        outcome.refusal("invalid")


@act("<user> switches sandboxes <position>")
def switches(fleet: Fleet, user: str, position: str) -> None:
    _change(fleet, user, "enabled", position == "on")


@act("<user> sets the API token")
def sets_token(fleet: Fleet, user: str) -> OrganisationSettings:
    actor = fleet.users[user]
    if fleet.tenancy.is_declared(actor.organisation) and fleet.trial.topic(Settings).read(actor.id).has_api_token:
        raise NotTested("the organisation has an API token, which could not be put back")
    fleet.trial.conceal(fleet.api_token)
    return _change(fleet, user, "api_token", fleet.api_token)


@act("<user> replaces the API token")
def replaces_token(fleet: Fleet, user: str) -> None:
    fleet.api_token = fleet.trial.unique("token")
    fleet.trial.conceal(fleet.api_token)
    _change(fleet, user, "api_token", fleet.api_token)


@act("<user> reads the settings")
def reads(fleet: Fleet, user: str) -> None:
    fleet.trial.topic(Settings).read(fleet.id_of(user))


@act("the token of <user>'s organisation is opened with a wrong key")
def opens_with_wrong_key(fleet: Fleet, user: str) -> str:
    return fleet.trial.topic(TokenStore).opened(fleet.users[user].organisation, wrong_key=True)


@act("<user>'s organisation has the licence <tier>")
def has_licence(fleet: Fleet, user: str, tier: str) -> None:
    licences, organisation = fleet.trial.topic(Licences), fleet.users[user].organisation
    if fleet.tenancy.is_declared(organisation):  # scenarios need it fully licensed, so that is how it was
        fleet.trial.cleanup.callback(licences.set_tier, organisation, "ENTERPRISE")
    licences.set_tier(organisation, cast(Tier, tier))


@fact("<user>'s organisation is licensed for exactly <features>")
def is_licensed_for(fleet: Fleet, user: str, features: str) -> None:
    found = fleet.trial.topic(Licences).features(fleet.users[user].organisation)
    expect_equal(sorted(found), sorted(words(features)), "the licensed features")


@fact('<user>\'s settings have <name> "<text>"')
def settings_have(fleet: Fleet, user: str, name: str, text: str) -> None:
    value = getattr(fleet.trial.topic(Settings).read(fleet.id_of(user)), name)
    expect_equal(str(value).lower().rstrip("/"), text, name)


@fact("neither that answer nor <user>'s settings hold the API token, though they say that there is one")
def token_is_not_shown(fleet: Fleet, user: str) -> None:
    for shown in (fleet.outcome().value(), fleet.trial.topic(Settings).read(fleet.id_of(user))):
        expect(fleet.api_token not in shown.model_dump_json(), "settings without the token", shown)
        expect(shown.has_api_token, "has_api_token to be true", shown)


@fact("the backend of <user>'s organisation would send the API token")
def backend_has_token(fleet: Fleet, user: str) -> None:
    opened = fleet.trial.topic(TokenStore).opened(fleet.users[user].organisation)
    expect(opened == fleet.api_token, "the token that was set", "another" if opened else "none")


@fact("what is stored for <user>'s organisation does not show the API token, as it is or encoded")
def token_is_encrypted(fleet: Fleet, user: str) -> None:
    stored, token = fleet.trial.topic(TokenStore).stored(fleet.users[user].organisation), fleet.api_token.encode()
    expect(stored, "the stored token", "nothing")
    forms = [("as it is", token), ("reversed", token[::-1]), ("in hex", token.hex().encode())]
    # Base64 spells the same bytes in three ways, by where they start.
    forms += [("in base64", base64.b64encode(token[start : start + 18])) for start in range(3)]
    for how, form in forms:
        expect(form.lower() not in stored.lower(), "an encrypted token", f"the token {how}")


@fact('<holder>\'s install command is one line with the ticket and "<text>"')
def command_has(fleet: Fleet, holder: str, text: str) -> None:
    command = _command(fleet, holder)
    complete = text in command and fleet.ticket(holder) in command and len(command.splitlines()) == 1
    expect(complete, f"one line with the ticket and {text}", repr(command))


@fact('<holder>\'s install command holds neither "<text>" nor the API token')
def command_lacks(fleet: Fleet, holder: str, text: str) -> None:
    command = _command(fleet, holder)
    expect(text not in command and fleet.api_token not in command, f"neither {text} nor the token", repr(command))


@fact('a shell would not expand "<text>" in <holder>\'s install command')
def command_is_quoted(fleet: Fleet, text: str, holder: str) -> None:
    command = _command(fleet, holder)
    expanded = _QUOTING.sub(lambda found: re.sub(r"\\.", " ", found[1] or " "), command)
    expect(text not in expanded, f"{text} to be quoted", repr(command))
