"""A picture inside a prompt is a mark with the name of its file, which is a hash of its content."""

import base64
import hashlib
import re

MARK = re.compile(r"⟦picture ([0-9a-f]{20}\.(?:png|jpeg))⟧")


def picture_name(content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()[:20]}.{'png' if content.startswith(bytes([0x89])) else 'jpeg'}"


def mark(name: str) -> str:
    return f"⟦picture {name}⟧"


def data_url(name: str, content: bytes) -> str:
    return f"data:image/{name.rpartition('.')[2]};base64,{base64.b64encode(content).decode()}"
