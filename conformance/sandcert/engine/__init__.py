"""From requirement to verdict."""
