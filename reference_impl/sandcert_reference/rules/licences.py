"""What each licence tier includes."""

from sandcert.contract.platform.enrollment import ManagedMode
from sandcert.contract.platform.organisations import Feature, Tier

_RISING: tuple[Tier, ...] = ("STANDARD", "PROFESSIONAL", "ENTERPRISE")
_LOWEST_TIER: dict[Feature, Tier] = {
    "mcp.personal": "STANDARD",
    "sandbox.user_pc": "PROFESSIONAL",
    "sandbox.dedicated": "ENTERPRISE",
    "sandbox.decision_audit": "ENTERPRISE",
}
FEATURE_OF_MODE: dict[ManagedMode, Feature] = {
    "user_sandbox": "sandbox.user_pc",
    "dedicated_sandbox": "sandbox.dedicated",
}


def features(tier: Tier) -> list[Feature]:
    return [feature for feature, lowest in _LOWEST_TIER.items() if _RISING.index(lowest) <= _RISING.index(tier)]
