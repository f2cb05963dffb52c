"""To add a check, subclass `auditing.check.Check` in a file here, and list it in `auditing.registry.CHECKS`."""
