"""JSON routes: unpack, call the service, return."""
