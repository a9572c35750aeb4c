"""The console, as a signed-in person reaches it without a browser."""

import httpx

from support.server import TOKEN

HOME = "/agent-system/sandboxes"
TLS = httpx.create_ssl_context()  # or each client loads the certificates again


def sign_in_link(server, user):
    headers = {"Authorization": f"Bearer {TOKEN}"}
    with stranger(server) as web:
        return web.post(f"/sign-in-links/{user}", headers=headers).raise_for_status().text.strip()


def token_of(link):
    return httpx.URL(link).params["token"]


def stranger(server):
    """It sends what a browser on the console's own pages would."""
    return httpx.Client(base_url=server.url, headers={"Origin": server.url}, timeout=60, trust_env=False, verify=TLS)


def signed_in(server, user):
    client = stranger(server)
    assert client.post("/sign-in", data={"token": token_of(sign_in_link(server, user))}).status_code == 303
    return client
