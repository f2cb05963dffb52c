"""Logs of other tools, as a stream of messages."""
