"""The vocabulary that the four sandbox profiles share. A profile gets it with `USES = ("sandbox",)`.

Its steps act on the fixture `sandbox`, which any Given step may supply.
"""
