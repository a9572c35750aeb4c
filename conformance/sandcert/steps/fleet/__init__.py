"""Steps for the fleet: organisations, enrollment, heartbeats, identity, routing and settings."""
