"""Steps of the `exec` profile."""

USES = ("sandbox",)
