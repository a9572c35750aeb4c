"""Faults in the permission gate and the audit streams."""

from .wrappers import Overlay, changed


def decision_pages_skip_equal_times(sound):
    """The decision cursor is a bare timestamp, so rows that share the time of a page's last row are skipped."""
    borders = {}

    def search(actor, where, limit=100, cursor=None):
        if cursor in borders:
            where, cursor = changed(where, until=borders[cursor]), None
        page = sound.decisions.search(actor, where, limit, cursor)
        if page.next and page.decisions:
            borders[page.next] = page.decisions[-1].occurred_at
        return page

    return Overlay(sound, decisions={"search": search})


def allow_once_lasts_the_session(sound):
    """The owner's "allow once" is remembered like "allow for this session", so a repeat is not asked about."""

    def widened(given):
        return "allow_session" if given == "allow_once" else given

    def answer(actor, sandbox_id, prompt_id, answer):
        sound.consent.answer(actor, sandbox_id, prompt_id, widened(answer))

    def attach(owner, setup, ticket=None):
        return sound.machine_lab.attach(owner, changed(setup, answers=tuple(map(widened, setup.answers))), ticket)

    return Overlay(sound, consent={"answer": answer}, machine_lab={"attach": attach})


def platform_audit_open_to_members(sound):
    """Only the console hides the platform audit from members: the server lists it for anyone in the organisation."""
    organisation_of = {}
    admin_of = {}

    def add_user(organisation, name, role):
        user = sound.organisations.add_user(organisation, name, role)
        organisation_of[user.id] = organisation
        if role == "admin":
            admin_of.setdefault(organisation, user.id)
        return user

    def events(user, where=None, cursor=None, limit=50):
        return sound.platform_audit.events(admin_of.get(organisation_of.get(user), user), where, cursor, limit)

    return Overlay(sound, organisations={"add_user": add_user}, platform_audit={"events": events})


FAULTS = (decision_pages_skip_equal_times, allow_once_lasts_the_session, platform_audit_open_to_members)
