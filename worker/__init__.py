"""The Celery app and its tasks: unpack, call the service, return."""
