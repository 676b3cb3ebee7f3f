"""What stands outside a deployed service: proxies, poolers, demanding clients and the services that it calls."""
