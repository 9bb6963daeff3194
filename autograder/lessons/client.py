"""The client that a lesson's demonstrations use."""

import os
from typing import TYPE_CHECKING, Any

from autograder.model.api import scripted_client
from autograder.model.script import Script

if TYPE_CHECKING:
    import anthropic

LIVE_SWITCH = "LOOPCOURSE_LIVE"  # the caps in words, for the welcome page
PASS_PREFIX = "loopcourse-relay-"  # how the key that the relay gives its clients begins


def lesson_client(script: Script, **options: Any) -> "anthropic.Anthropic":
    """A client for `script`, or for a real model if the learner has switched that on.

    A demonstration that needs the model to misbehave on cue uses `scripted_client` instead.
    """
    if _has_relay():
        import anthropic

        return anthropic.Anthropic()
    return scripted_client(script, **options)


def which_model() -> str:
    """A sentence on what is behind `lesson_client`."""
    if _has_relay():
        return "A real model is answering, so each run may differ."
    return "The scripted model is answering.\nFor a real one, run `loopcourse start --live`."


def _has_relay() -> bool:
    """A real key in the environment is not enough: only the relay keeps to the caps."""
    key = os.getenv("ANTHROPIC_API_KEY", "")
    return key.startswith(PASS_PREFIX) and bool(os.getenv("ANTHROPIC_BASE_URL"))
