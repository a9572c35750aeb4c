"""The pages that a link leads to: signing in, and the guided install. The link's token is their credential."""

from starlette.responses import Response

from sandcert_reference.console.rendering import HOME
from sandcert_reference.console.sign_in import LIFE, SignIn
from sandcert_reference.console.visit import COOKIE, Visit, go_to
from sandcert_reference.fleet.tickets import Tickets


def offer_sign_in(visit: Visit) -> Response:
    """Only the button uses the link up: chat programs fetch links to preview them."""
    token = visit.query.get("token", "")
    return visit.page("sign_in.html", holder=visit.get(SignIn).holder("link", token), token=token)


def sign_in(visit: Visit) -> Response:
    session = visit.get(SignIn).start(visit.form.get("token", ""))
    visit.get(SignIn).end(visit.token)
    response = go_to(HOME)
    response.set_cookie(
        COOKIE,
        session,
        max_age=int(LIFE["session"].total_seconds()),
        secure=visit.connection.headers["Origin"].startswith("https:"),
        httponly=True,
        samesite="strict",
    )
    return response


def sign_out(visit: Visit) -> Response:
    visit.get(SignIn).end(visit.token)
    response = go_to(HOME)
    response.delete_cookie(COOKIE)
    return response


def install(visit: Visit) -> Response:
    return visit.page("install.html", install=visit.get(Tickets).look_up(visit.query.get("token", "")))


def home(visit: Visit) -> Response:
    return go_to(HOME)
