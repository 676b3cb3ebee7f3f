from support.servers import cluster, postgres, service, service_on_both, up  # noqa: F401
