"""Logs of other tools, as a stream of messages.

To add a format of file, write a module with `recognises(log)` and `read(log)`, and list it in `recognise.FORMATS`.
To add a shape that is found anywhere in JSON, write one with `matches(node)` and `histories(node, search)`, and list
it in `conversations.SHAPES`.
"""
