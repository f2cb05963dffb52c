"""Gives a trial its one outcome, whoever played it."""

from refgame.agents.roles import Answered, Sent
from refgame.core.payloads import Task, wrong_fields
from refgame.core.trials import Draw, Trial, TrialKey


def judge(
    task: Task,
    key: TrialKey,
    draw: Draw,
    sent: Sent,
    answered: Answered,
    codebook_version: int | None = None,
    agents: tuple[int, int | None] | None = None,
) -> Trial:
    answer = answered.item
    if answer is None:
        wrong = tuple(task.field_names)
    elif draw.candidates:  # no leniency of spelling may turn a distractor into the target
        wrong = tuple(name for name in task.field_names if answer.get(name) != draw.target.get(name))
    else:
        wrong = wrong_fields(task.fields, draw.target, answer)
    return Trial(
        **key._asdict(),
        target=draw.target,
        candidates=draw.candidates,
        cue=draw.cue,
        pictures=draw.pictures,
        agents=agents,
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
