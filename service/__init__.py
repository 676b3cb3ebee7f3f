"""Tables and use cases."""
