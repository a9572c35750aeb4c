"""The rules of the platform: pure, with no I/O, and with the time passed in."""
