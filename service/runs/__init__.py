"""Running fits, by hand or on a schedule, and choosing the current one."""
