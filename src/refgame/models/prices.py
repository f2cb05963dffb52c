"""A model's price: from the list that ships with `genai-prices`, or as the user gives it."""

from contextlib import suppress

from refgame.records.config import ModelConfig, Price
from refgame.records.errors import InputError

_PROBE_TOKENS = 1000  # within the lowest tier of a tiered price


def listed_price(model: ModelConfig) -> Price | None:
    """The price at the model's endpoint or, where that is not a known provider's, its maker's."""
    from genai_prices import Usage, calc_price

    n = _PROBE_TOKENS
    usages = Usage(input_tokens=n), Usage(input_tokens=n, cache_read_tokens=n), Usage(output_tokens=n)
    for url in (model.base_url, None):
        with suppress(LookupError):
            found = [calc_price(usage, model.name, provider_api_url=url) for usage in usages]
            fresh, cached, output = (float(one.total_price * 1_000_000 / n) for one in found)
            source = f"genai-prices, {found[0].model.id} at {found[0].provider.id}"
            return Price(input=fresh, cached_input=cached, output=output, source=source)
    return None


def given_price(text: str) -> Price:
    parts = [part.strip() for part in text.split(",")]
    if len(parts) not in (2, 3):
        raise InputError("Cannot read --price; give dollars per million tokens as INPUT,CACHED,OUTPUT or INPUT,OUTPUT.")
    names = ("input", "cached_input", "output") if len(parts) == 3 else ("input", "output")
    return Price.checked(dict(zip(names, parts, strict=True)), "--price")
