"""The program on a person's computer. It dials the platform and serves its calls through the gate."""
