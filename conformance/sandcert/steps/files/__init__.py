"""Steps of the `files` profile."""

USES = ("sandbox",)
