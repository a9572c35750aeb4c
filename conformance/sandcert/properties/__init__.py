"""Hypothesis properties and state machines, a module or package for each profile."""
