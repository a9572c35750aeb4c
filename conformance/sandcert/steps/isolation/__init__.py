"""Steps that try to get out of a sandbox, to canaries that the suite planted."""

USES = ("sandbox", "files")
