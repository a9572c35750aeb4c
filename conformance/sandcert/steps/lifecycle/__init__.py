"""Steps for creating, ending, listing, extending and pausing sandboxes."""

USES = ("sandbox",)
