"""The four safety verdicts. The strictest that applies wins, wherever the task runs."""

from sandcert.contract.platform.placement import Exposure, Safety


def safety(exposure: Exposure) -> Safety:
    if exposure.long_lived_secrets:
        return Safety(verdict="refuse", reason="no environment makes long-lived secrets safe in an agent's hands")
    if exposure.side_effects:
        return Safety(verdict="approval", reason=f"a person must confirm each: {', '.join(exposure.side_effects)}")
    if exposure.private_dependencies:
        return Safety(verdict="trial", reason="it reads private dependencies with a token: accept one task first")
    return Safety(verdict="sandbox", reason="it writes nothing outside and holds no secret")
