"""Stops any socket use beyond loopback. On PYTHONPATH it guards the processes that tests start, too."""

import ipaddress
import sys


class NetworkBlockedError(BaseException):
    """Not an Exception, so that no retry loop can swallow it."""


def _is_loopback(host):
    host = host.decode() if isinstance(host, bytes) else host
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host in ("localhost", None)


def _guard(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.sendmsg") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    else:
        return
    if not _is_loopback(host):
        raise NetworkBlockedError(f"tests may reach loopback only, not {host!r}")


sys.addaudithook(_guard)
