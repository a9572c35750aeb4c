"""Skip for want of a service, except in CI, where every service must be there."""

import os

import pytest


def need(present, reason):
    if present:
        return
    if os.environ.get("CI", "").lower() == "true":
        pytest.fail(f"CI must provide this: {reason}", pytrace=False)
    pytest.skip(reason)
