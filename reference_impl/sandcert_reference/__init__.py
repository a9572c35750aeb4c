"""The reference platform: it shows that the requirements can be met, and certifies nobody."""
