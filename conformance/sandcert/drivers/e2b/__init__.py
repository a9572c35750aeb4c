"""`e2b[:TEMPLATE]`: any service that speaks the E2B protocol, through the stock SDK."""

import importlib.util
import os

from sandcert.contract.errors import UsageError
from sandcert.contract.sandbox import Provider


def provider(argument: str) -> Provider:
    if importlib.util.find_spec("e2b") is None:
        raise UsageError("the e2b target needs the E2B SDK; install sandcert with the extra `e2b`")
    key = os.environ.get("E2B_API_KEY", "").strip()
    if not key:
        raise UsageError("the e2b target needs a key; set E2B_API_KEY")
    if os.environ.get("E2B_DEBUG", "").lower() == "true":
        raise UsageError("with E2B_DEBUG=true the SDK only pretends to create and destroy sandboxes; unset it")
    if os.environ.get("E2B_SANDBOX_URL") and not (os.environ.get("E2B_API_URL") or os.environ.get("E2B_DOMAIN")):
        raise UsageError("with only E2B_SANDBOX_URL set, the key would go to hosted E2B; set E2B_API_URL too")
    other_key = os.environ.get("E2B_OTHER_API_KEY", "").strip()
    if other_key == key:
        raise UsageError("E2B_OTHER_API_KEY is the same as E2B_API_KEY; give another team's key, or unset it")

    from sandcert.drivers.e2b.service import Service, ServiceWithTenants

    template = argument.strip() or "base"
    return ServiceWithTenants(template, key, other_key) if other_key else Service(template, key)
