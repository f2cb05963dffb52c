"""The loopback chat server of `call_speed.py`. It prints its base URL, and serves until its stdin closes.

Under `/mock/` it gives the mock's reply, which comes with the request. It remembers each answer for any path,
so a request that it has seen costs one parse and one look-up.
A POST to `/tally` returns the counts since the last one, and may set the delay.
"""

import asyncio
import base64
import hashlib
import json
import re
import sys
import time

from refgame.models import mock

CONTENT_LENGTH = re.compile(rb"\r\ncontent-length: *(\d+)", re.IGNORECASE)
MOCK_REPLY = re.compile(rb"\r\n%b: *(\S+)" % mock.HEADER.encode(), re.IGNORECASE)


def response(document, status="200 OK"):
    body = json.dumps(document).encode()
    return f"HTTP/1.1 {status}\r\nContent-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body


class Model:
    def __init__(self):
        self.answers, self.delay = {}, 0
        self.calls, self.unseen, self.cpu_before = 0, 0, time.process_time()

    def answer(self, body, head):
        # Keyed on the whole body, in any order: a peer with no unseen request has sent just what refgame sent.
        key = hashlib.sha256(json.dumps(body, sort_keys=True).encode()).digest()
        self.calls += 1
        if key not in self.answers:
            self.unseen += 1
            sent = MOCK_REPLY.search(head)
            _, reply = json.loads(base64.b64decode(sent[1])).values() if sent else (None, "OK")
            self.answers[key] = response(mock.completion(body, reply))
        return self.answers[key]

    def tally(self, settings):
        counts = {"calls": self.calls, "unseen": self.unseen, "server_seconds": time.process_time() - self.cpu_before}
        self.calls, self.unseen, self.cpu_before = 0, 0, time.process_time()
        self.delay = settings.get("delay", self.delay)
        return response(counts)


class Connection(asyncio.Protocol):
    """Only as much HTTP/1.1 as these clients use: keep-alive, a Content-Length, and no pipelining."""

    def __init__(self, model):
        self.model, self.received = model, b""

    def connection_made(self, transport):
        self.transport = transport

    def data_received(self, data):
        self.received += data
        head, head_ended, body = self.received.partition(b"\r\n\r\n")
        length = CONTENT_LENGTH.search(head)
        if not head_ended or (length and len(body) < int(length[1])):
            return
        self.received = b""
        head = head.replace(b"POST /mock/", b"POST /", 1)
        if head.startswith(b"POST /v1/chat/completions "):
            loop = asyncio.get_running_loop()
            due = loop.time() + self.model.delay  # taken first, so that our own work hides inside the delay
            answer = self.model.answer(json.loads(body), head)
            if self.model.delay:
                loop.call_at(due, self.transport.write, answer)
            else:
                self.transport.write(answer)
        elif head.startswith(b"POST /v1/tally "):
            self.transport.write(self.model.tally(json.loads(body)))
        else:
            self.transport.write(response({"error": {"message": "No such path."}}, "404 Not Found"))


async def serve():
    model = Model()
    server = await asyncio.get_running_loop().create_server(lambda: Connection(model), "127.0.0.1", 0, backlog=1024)
    print(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/mock/v1", flush=True)
    await asyncio.to_thread(sys.stdin.read)  # so that it ends with its parent, however that ends


if __name__ == "__main__":
    asyncio.run(serve())
