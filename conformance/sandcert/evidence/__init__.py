"""Readers of the files that a task leaves behind."""
