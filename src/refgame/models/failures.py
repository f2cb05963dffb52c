"""Sorts a failed call into: try again, leave a parameter out, or stop."""

import math
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Any

from refgame.core.errors import EndpointError
from refgame.core.models import ModelConfig

LONGEST_WAIT = 120.0

_NO_MONEY = ("insufficient_quota", "billing_hard_limit_reached", "billing_not_active", "insufficient_balance")
_NO_VISION = re.compile(r"image[ _](input|url)|multi-?modal|\bvision\b|support\w* images?", re.IGNORECASE)
_RESPONSES_ONLY = re.compile(r"v1/responses|responses (api|endpoint)|not a chat model", re.IGNORECASE)
_DAILY_QUOTA = re.compile(r"'quotaId': '\w*PerDay")
_RETRY_DELAY = re.compile(r"'retryDelay': '(\d+(?:\.\d+)?)s'")
_FILTER_CODES = ("content_filter", "content_policy_violation", "invalid_prompt", "data_inspection_failed", "1301")
_FILTER_WORDS = re.compile(
    r"content.?(filter|policy|management policy|exists risk)|prohibited.content|inappropriate content"
    r"|(input|prompt|content) (was|is|has been) (flagged|filtered|blocked)|violates usage guidelines",
    re.IGNORECASE,
)


class TransientError(Exception):
    """A failure that is worth another attempt. `wait` is the seconds that the server asks for."""

    def __init__(
        self, reason: str, *, wait: float | None = None, unreachable: bool = False, throttled: bool = False
    ) -> None:
        super().__init__(reason)
        self.throttled = throttled
        self.wait = wait
        self.unreachable = unreachable


class RejectedError(EndpointError):
    """The server objects to something in the request."""

    def __init__(self, message: str, server_text: str) -> None:
        super().__init__(message)
        self.server_text = server_text


def error_details(body: Any) -> dict[str, Any]:
    """The error object, which may be in a list (Gemini) or in a choice (OpenRouter), or be just a string."""
    if isinstance(body, list) and body:
        body = body[0]
    if isinstance(body, dict):
        first = choices[0] if isinstance(choices := body.get("choices"), list) and choices else None
        body = body.get("error") or (isinstance(first, dict) and first.get("error")) or body
    return body if isinstance(body, dict) else {"message": body}


def _real_status(status: int, details: Mapping[str, Any]) -> int:
    code = details.get("code")  # where OpenRouter puts it when it has already sent a 200
    return code if status == 200 and isinstance(code, int) and 400 <= code < 600 else status


def is_filtered_prompt(status: int, body: Any) -> bool:
    if isinstance(body, str):  # a proxy's page, or a reply cut short, may hold any words
        return False
    details = error_details(body)
    if str(details.get("code")) in _FILTER_CODES or "blockReason" in str(details.get("promptFeedback")):
        return True
    metadata = details.get("metadata")  # OpenRouter's own moderation, or the words of the provider behind it
    flagged = isinstance(metadata, dict) and bool(metadata.keys() & {"flagged_input", "reasons"})
    said = _FILTER_WORDS.search(f"{details.get('type')} {details.get('message')} {metadata}")
    return _real_status(status, details) in (200, 400, 403, 422, 451) and (flagged or bool(said))


def is_free(status: int) -> bool:
    """Whether the request was turned away unserved. After a 5xx or a time-out, the model may have done its work."""
    return 300 <= status < 500 and status not in (408, 499)


def location(model: ModelConfig) -> str:
    """What an error message calls the server."""
    return model.base_url if model.kind == "endpoint" else model.label


def failure(status: int, details: Mapping[str, Any], headers: Mapping[str, str], model: ModelConfig) -> Exception:
    status = _real_status(status, details)
    text = " ".join(str(details.get("message") or details.get("detail") or "no readable reply").split())
    said = f"{status}: {text[:200].rstrip('.')}"
    where = location(model)
    if status == 402 or details.get("code") in _NO_MONEY or details.get("type") in _NO_MONEY:
        return EndpointError(f"The account at {where} is out of credit ({said}); top it up.")
    if status == 429 and _DAILY_QUOTA.search(str(details.get("details"))):
        return EndpointError(f"The daily quota at {where} is used up ({said}); go on tomorrow, or raise the quota.")
    if status in (400, 404) and _RESPONSES_ONLY.search(text) and details.get("param") in (None, "model"):
        return EndpointError(
            f"{where} does not serve {model.name!r} by Chat Completions, the only API that refgame speaks ({said}); "
            "choose another model, or call the Responses API from a refgame.Agent."
        )
    if status in (401, 403) or (status == 400 and "api key" in text.lower()):
        variable = model.api_key_env if model.kind == "endpoint" else None
        remedy = f"set {variable} to a valid key" if variable else "set api_key_env in its profile"
        return EndpointError(f"{where} did not accept the key ({said}); {remedy}.")
    if _NO_VISION.search(text):  # servers give this as 400, 404 or 500
        return no_vision(model, said)
    if status in (404, 405) or 300 <= status < 400:
        return EndpointError(
            f"{where} does not serve the model {model.name!r} ({said}); "
            "check the model's name and the base URL, which usually ends in /v1."
        )
    if status in (200, 408, 409, 429) or status >= 500:
        delay = _RETRY_DELAY.search(str(details.get("details")))  # Gemini's, which sends no header
        wait = float(delay[1]) if delay else _requested_wait(headers)
        if headers.get("x-should-retry") == "false" or (wait or 0) > LONGEST_WAIT:
            return EndpointError(f"{where} cannot serve the run now ({said}); try later.")
        return TransientError(said, wait=wait, throttled=status == 429)
    message = f"{where} rejected a request ({said}); check the model's settings and that its context is long enough."
    return RejectedError(message, f"{details.get('param', '')} {text}")


def no_vision(model: ModelConfig, evidence: str) -> EndpointError:
    return EndpointError(f"{model.label} cannot see pictures ({evidence}); name a vision model.")


def _requested_wait(headers: Mapping[str, str]) -> float | None:
    try:
        if "retry-after-ms" in headers:
            seconds = float(headers["retry-after-ms"]) / 1000
        elif (value := headers["retry-after"])[:1].isalpha():
            seconds = parsedate_to_datetime(value).timestamp() - time.time()
        else:
            seconds = float(value)
    except (KeyError, ValueError):
        return None
    return max(seconds, 0.0) if math.isfinite(seconds) else None
