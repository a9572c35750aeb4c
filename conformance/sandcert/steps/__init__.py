"""The pytest-bdd steps behind the features, a package for each profile."""
