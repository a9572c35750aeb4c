"""What can be made again, and what must be returned or kept out of a sandbox."""

from typing import get_args

from sandcert.contract.errors import Refused
from sandcert.contract.platform.placement import Layer, Rebuildability, Recipe, RecipePart, StateKind


def rebuildability(recipe: Recipe) -> Rebuildability:
    # The refusal does not quote the entry, since its value may be a secret.
    if not all(name.isidentifier() for name in recipe.environment_names or ()):
        raise Refused("holds_secret", "list environment variables by name alone, never with a value")
    missing = tuple(part for part in get_args(RecipePart) if _is_missing(getattr(recipe, part)))
    reason = f"missing: {', '.join(missing)}" if missing else "all six parts are there"
    return Rebuildability(rebuildable=not missing, missing=missing, reason=reason)


def _is_missing(part: str | tuple[str, ...] | None) -> bool:
    return not part.strip() if isinstance(part, str) else part is None


def layer(state: StateKind) -> Layer:
    if state in ("committed-code", "locked-dependencies", "test-inputs"):
        return "rebuildable"
    if state in ("patch", "log", "report", "model-output", "evidence"):
        return "deliverable"
    return "continuous"
