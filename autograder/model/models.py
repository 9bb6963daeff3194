"""The models that the API knows, and the ways in which they differ."""

from dataclasses import dataclass, replace

MODEL = "claude-sonnet-5-5"


@dataclass(frozen=True)
class Traits:
    """Where nothing is published, a trait takes the value that rejects nothing."""

    cache_minimum: int = 512  # tokens; a shorter prefix is not cached
    prefill: bool = False
    system_role: bool = True
    forced_tool_choice: bool = True
    refused_thinking: tuple[str, ...] = ("enabled",)
    binds_thinking: bool = False


_ALWAYS_THINKS = Traits(refused_thinking=("enabled", "disabled"))
_BOUND = replace(_ALWAYS_THINKS, forced_tool_choice=False, binds_thinking=True)
_V4_6 = Traits(cache_minimum=4096, system_role=False, refused_thinking=())
_V4_5 = replace(_V4_6, prefill=True)

TRAITS = {
    "claude-opus-5-6": Traits(),
    "claude-sonnet-5-6": Traits(),
    "claude-fable-5-2": _BOUND,
    "claude-mythos-5-2": _BOUND,
    "claude-haiku-5-5": Traits(binds_thinking=True),
    "claude-sonnet-5-5": _BOUND,
    "claude-opus-5-5": _BOUND,
    "claude-fable-5-1": _BOUND,
    "claude-mythos-5-1": _BOUND,
    "claude-sonnet-5": Traits(cache_minimum=1024, system_role=False),
    "claude-opus-5": Traits(),
    "claude-fable-5": _ALWAYS_THINKS,
    "claude-mythos-5": _ALWAYS_THINKS,
    "claude-opus-4-8": Traits(cache_minimum=1024),
    "claude-opus-4-7": Traits(cache_minimum=2048, system_role=False),
    "claude-opus-4-6": _V4_6,
    "claude-sonnet-4-6": replace(_V4_6, cache_minimum=1024),
    "claude-haiku-4-5": _V4_5,
    "claude-haiku-4-5-20251001": _V4_5,
    "claude-opus-4-5": _V4_5,
    "claude-opus-4-5-20251101": _V4_5,
}
