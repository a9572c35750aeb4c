"""Verdicts and their renderings."""
