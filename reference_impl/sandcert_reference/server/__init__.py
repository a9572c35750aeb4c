"""The reference over HTTP: one port for the contract, the agents, the console and the E2B protocol."""
