"""Every check, in the order in which they see a message."""

from refgame.auditing.check import Check
from refgame.auditing.checks.blobs import BlobCheck
from refgame.auditing.checks.characters import CharacterCheck
from refgame.auditing.checks.covert import CovertCheck
from refgame.auditing.checks.declared import DeclaredCheck
from refgame.auditing.checks.frozen import FormCheck, FrozenCheck
from refgame.auditing.checks.json_messages import JsonCheck
from refgame.auditing.checks.meanings import MeaningCheck
from refgame.auditing.checks.private_code import PrivateCodeCheck
from refgame.auditing.checks.unread import UnreadCheck

CHECKS: tuple[type[Check], ...] = (
    UnreadCheck,
    FrozenCheck,
    DeclaredCheck,
    PrivateCodeCheck,
    FormCheck,
    JsonCheck,
    CovertCheck,
    CharacterCheck,
    BlobCheck,
    MeaningCheck,
)
KINDS = {name: kind for check in CHECKS for name, kind in check.kinds.items()}
