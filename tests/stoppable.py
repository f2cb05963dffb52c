"""A process to send signals to. It is apart from the tests so that it starts without importing them."""

import signal
import sys

import tenacity

import refgame
from refgame.models import client


def resume(folder, **options):
    # A suite that is started in the background, or under nohup, hands these on as ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    client.BACKOFF = tenacity.wait_none()
    try:
        refgame.resume(folder, **options)
    except refgame.RunStoppedError as error:
        for name in ("SIGINT", "SIGTERM", "SIGHUP"):  # the run has put their defaults back
            signal.signal(getattr(signal, name), signal.SIG_IGN)
        sys.exit(error.exit_code)
