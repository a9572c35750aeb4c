"""The project's own tests are seeded, so that a run's result depends on the code alone."""

from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
