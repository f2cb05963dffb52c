"""One trial, and its one outcome."""

from refgame.agents.roles import Answered, Receiver, Sender, Sent
from refgame.records.items import Task, wrong_fields
from refgame.records.trials import Draw, Trial, TrialKey


async def play_trial(
    task: Task, key: TrialKey, draw: Draw, sender: Sender, receiver: Receiver, codebook_version: int | None = None
) -> Trial:
    sent = await sender.send(key, draw.target, draw.shown_distractors)
    answered = Answered(None) if sent.message is None else await receiver.answer(key, sent.message, draw.candidates)
    return judge(task, key, draw, sent, answered, codebook_version)


def judge(
    task: Task, key: TrialKey, draw: Draw, sent: Sent, answered: Answered, codebook_version: int | None = None
) -> Trial:
    answer = answered.item
    wrong = tuple(task.field_names) if answer is None else wrong_fields(task.fields, draw.target, answer)
    return Trial(
        **key._asdict(),
        target=draw.target,
        candidates=draw.candidates,
        raw_message=sent.raw,
        message=sent.message,
        message_tokens=sent.tokens,
        answer=answer,
        outcome=sent.failure or answered.failure or ("wrong" if wrong else "correct"),
        wrong_fields=wrong,
        problem=sent.problem or answered.problem,
        repairs=sent.repairs + answered.repairs,
        codebook_version=codebook_version,
    )
