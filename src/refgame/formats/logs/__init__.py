"""Logs of other tools, as a stream of messages. The formats are listed in `recognise.FORMATS`."""
