from support.servers import postgres, service, service_on_both  # noqa: F401
