"""What the commands find, as their `--json` prints it."""
