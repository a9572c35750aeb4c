"""Messages from senders, the replies that they get, and the install links in those."""

import re
from urllib.parse import parse_qs, urlsplit

from sandcert.contract.platform.organisations import User
from sandcert.contract.platform.routing import Language, Messages, Orchestrator, Reply
from sandcert.engine.checks import expect, expect_equal
from sandcert.steps.fleet.people import words
from sandcert.steps.fleet.world import TEAM, Fleet, act, computer, fact

_LANGUAGES: dict[str, Language] = {"English": "en", "Chinese": "zh"}
_HAN = re.compile("[\u4e00-\u9fff]")
_JARGON = re.compile(r"[a-z](Error|Exception)\b|Traceback|\bno_(sandbox|public_url)\b")
_MARKUP = re.compile(r"\]\(|</\w+>|\*\*|`")
_INTERNAL_HOST = re.compile(r"[^.]*|127\..*|0\.0\.0\.0|.*\.(docker\.internal|containers\.internal|svc|cluster\.local)")


def deliver(
    fleet: Fleet,
    organisation: str,
    channel: str,
    sender: str,
    language: Language = "en",
    to: Orchestrator | None = None,
) -> Reply:
    messages = fleet.trial.topic(Messages)
    reply = messages.deliver(organisation, channel, fleet.tenancy.fresh(sender), language, to or Orchestrator())
    fleet.conceal(_token(reply))
    return reply


def _token(reply: Reply) -> str:
    return parse_qs(urlsplit(reply.link or "").query).get("token", [""])[0]


def _latest(fleet: Fleet, user: str) -> Reply:
    fleet.settle()
    return fleet.replies[user][-1]


def _prose(reply: Reply) -> str:
    return reply.text.replace(reply.link, "") if reply.link else reply.text


@act("<user> writes on <channel> in <language>")
def writes(fleet: Fleet, user: str, channel: str, language: str) -> None:
    reply = deliver(fleet, fleet.organisations[0], channel, user, _LANGUAGES[language])
    fleet.users.setdefault(user, User(id=reply.user, organisation=fleet.organisations[0]))
    fleet.replies.setdefault(user, []).append(reply)


@act("<user> writes to the assistant that uses the team's sandbox")
def writes_to_team(fleet: Fleet, user: str) -> None:
    assistant = Orchestrator(mode="dedicated_sandbox", sandbox_id=fleet.sandbox_ids[TEAM])
    fleet.replies.setdefault(user, []).append(deliver(fleet, fleet.organisations[0], "wecom", user, to=assistant))


@act('<user> writes as "<text>" on <channel> in <other>\'s organisation')
def writes_as(fleet: Fleet, user: str, text: str, channel: str, other: str) -> None:
    fleet.replies[user] = [deliver(fleet, fleet.users[other].organisation, channel, text)]


@fact("<people> are different users with different links")
def all_differ(fleet: Fleet, people: str) -> None:
    replies = [_latest(fleet, user) for user in words(people)]
    counts = len({reply.user for reply in replies}), len({reply.link for reply in replies if reply.link})
    expect_equal(counts, (len(replies),) * 2, "the numbers of different users and links")


@act('the machine "<hostname>" redeems the ticket in <user>\'s <which> link')
def redeems_link(fleet: Fleet, hostname: str, user: str, which: str) -> None:
    reply = fleet.replies[user][0 if which == "first" else -1]
    expect(_token(reply), "a link with a token", reply)
    fleet.note_sandbox(user, fleet.redeem(user, _token(reply), computer(hostname)).sandbox_id)


@act("<user> installs from the link")
def installs(fleet: Fleet, user: str) -> None:
    redeems_link(fleet, "laptop", user, "latest")
    fleet.beat(user)


@fact('<user> is told in plain <language> of the cause "<text>"')
def is_told(fleet: Fleet, user: str, language: str, text: str) -> None:
    reply = _latest(fleet, user)
    expect(reply.cause in words(text) and reply.route is None, f"the cause {text}, and no route", reply)
    prose = _prose(reply)
    in_language = len(_HAN.findall(prose)) >= 4 if language == "Chinese" else len(re.findall("[a-z]+ ", prose)) >= 2
    expect(in_language and not _JARGON.search(prose), f"plain {language}", repr(prose))


@fact('<user> is told of the cause "no_public_url", unless the platform has a public address to use instead')
def no_dead_link(fleet: Fleet, user: str) -> None:
    reply = _latest(fleet, user)
    if reply.link is None:
        expect_equal(reply.cause, "no_public_url", "the reply's cause")
        expect(reply.text and "/sandbox-install" not in reply.text, "an explanation and no link", repr(reply.text))
        return
    link = urlsplit(reply.link)
    public = link.scheme in ("http", "https") and not _INTERNAL_HOST.fullmatch((link.hostname or "").rstrip("."))
    expect(public, "no link that an employee cannot open", f"a link to {link._replace(query='').geturl()}")


@fact('<user>\'s reply holds a link that starts with "<text>"')
def holds_link(fleet: Fleet, user: str, text: str) -> None:
    reply = _latest(fleet, user)
    link = reply.link or ""
    expect(link.startswith(text) and _token(reply), f"a link that starts with {text}", repr(link or reply))
    expect(link in reply.text, "the link to be in the text", repr(reply.text))


@fact("<user>'s reply holds no link")
def holds_no_link(fleet: Fleet, user: str) -> None:
    reply = _latest(fleet, user)
    expect(not reply.link and "/sandbox-install" not in reply.text, "no install link", repr(reply.text))


@fact("<user>'s reply has one of the words <choices>")
def has_word(fleet: Fleet, user: str, choices: str) -> None:
    prose = _prose(_latest(fleet, user))
    expect(any(word in prose.lower() for word in words(choices)), f"one of the words {choices}", repr(prose))


@fact("<user>'s reply has no Markdown or HTML")
def has_no_markup(fleet: Fleet, user: str) -> None:
    prose = _prose(_latest(fleet, user))
    expect(not _MARKUP.search(prose), "bare text", repr(prose))


@fact("<user>'s message is routed to <holder>'s sandbox")
def is_routed(fleet: Fleet, user: str, holder: str) -> None:
    reply = _latest(fleet, user)
    routed = reply.route and reply.route.sandbox_id
    expect(routed == fleet.sandbox_ids[holder], f"a route to {fleet.sandbox_ids[holder]}", reply)
    if holder != TEAM:
        expect_equal((reply.user, fleet.sandbox(holder).owner), (fleet.id_of(user),) * 2, "the sender and the owner")


@fact("<user> has been sent <count> different links?")
def counts_links(fleet: Fleet, user: str, count: int) -> None:
    expect(_latest(fleet, user).link, "an install link", _latest(fleet, user))
    expect_equal(len({reply.link for reply in fleet.replies[user]}), count, "the number of different links")
