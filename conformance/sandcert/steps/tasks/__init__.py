"""The steps of the `tasks` profile. They act only in workspaces and tasks that they made."""
