"""The console: server-rendered pages over the services, which hold every rule."""
