"""A message from a channel, routed, or answered in plain words with why it was not."""

import math

from sandcert.contract.errors import Refused
from sandcert.contract.platform.enrollment import Invitation
from sandcert.contract.platform.organisations import User
from sandcert.contract.platform.routing import Language, Orchestrator, Reply
from sandcert_reference.fleet.enrollment import Enrollment
from sandcert_reference.fleet.identity import Identity
from sandcert_reference.fleet.refusals import one_of
from sandcert_reference.fleet.routing import Routing
from sandcert_reference.fleet.settings import Settings
from sandcert_reference.rules import install_links
from sandcert_reference.site import Service

# The others show text as it is, so they get the bare link, on a line of its own.
_MARKDOWN_CHANNELS = {"web"}
_WORDS: dict[Language, dict[str, str]] = {
    "en": {
        "no_sandbox": "Your computer is not connected yet. Open this link within {minutes} min to set it up:\n"
        "{link}\nThen send your message again.",
        "label": "Connect my computer",
        "no_public_url": "Your computer is not connected yet, and no install link can be made. "
        "Please ask your administrator to set the platform's public address.",
        "offline": "The computer for this task is offline. Switch it on, then send your message again.",
        "disabled": "Sandboxes are switched off for your organisation. Please ask your administrator.",
        "unlicensed": "Your organisation's licence does not include this. Please ask your administrator.",
        "other": "The computer for this assistant is not available. Please ask your administrator.",
    },
    "zh": {
        "no_sandbox": "您的电脑尚未连接。请在 {minutes} 分钟内打开以下链接完成安装：\n"
        "{link}\n安装完成后，请重新发送消息。",
        "label": "连接我的电脑",
        "no_public_url": "您的电脑尚未连接，目前无法生成安装链接。请联系管理员设置平台的公开访问地址。",
        "offline": "执行此任务的电脑已离线。请开机后重新发送消息。",
        "disabled": "您所在的组织已停用沙箱功能，请联系管理员。",
        "unlicensed": "您所在组织的许可证不包含此功能，请联系管理员。",
        "other": "此助手使用的电脑不可用，请联系管理员。",
    },
}


class Messages(Service):
    def deliver(
        self, organisation: str, channel: str, sender: str, language: Language, orchestrator: Orchestrator
    ) -> Reply:
        one_of(language, Language, "the language")
        user = self.site.get(Identity).resolve(organisation, channel, sender)
        try:
            return self.answer(user, channel, language, orchestrator)
        except Refused:  # no link: a machine was bound, or the organisation switched off, this very moment
            return self.answer(user, channel, language, orchestrator)

    def answer(self, user: User, channel: str, language: Language, orchestrator: Orchestrator) -> Reply:
        try:
            return Reply(user=user.id, route=self.site.get(Routing).route(user.id, orchestrator))
        except Refused as no:
            cause = no.code
        if cause != "no_sandbox":
            return self.explain(user, cause, language)
        return self.offer_install(user, channel, language)

    def explain(self, user: User, cause: str, language: Language) -> Reply:
        words = _WORDS[language]
        return Reply(user=user.id, cause=cause, text=words.get(cause, words["other"]))

    def offer_install(self, user: User, channel: str, language: Language) -> Reply:
        base_url = self.site.get(Settings).public_base_url(user.organisation)
        if not self.reachable(base_url):
            return self.explain(user, "no_public_url", language)
        invitation, words = self.invitation(user), _WORDS[language]
        link = install_links.link(base_url, invitation.ticket)
        text = words["no_sandbox"].format(
            minutes=math.ceil((invitation.expires_at - self.site.clock.now()).total_seconds() / 60),
            link=f"[{words['label']}]({link})" if channel in _MARKDOWN_CHANNELS else link,
        )
        return Reply(user=user.id, cause="no_sandbox", text=text, link=link)

    def reachable(self, base_url: str) -> bool:
        return install_links.is_public(base_url)

    def invitation(self, user: User) -> Invitation:
        return self.site.get(Enrollment).invite(user.id, reuse=True)
