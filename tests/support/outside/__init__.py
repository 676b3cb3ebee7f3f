"""What stands outside a deployed service: proxies, poolers and demanding clients."""
