"""Advice on a team's own task list."""
