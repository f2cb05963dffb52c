"""To add a check, write it in a file here, and list it in `auditing.auditor`, with its kinds in `auditing.kinds`."""
