"""The client that a lesson's demonstrations use."""

import os
from typing import TYPE_CHECKING, Any

from autograder.model.api import scripted_client
from autograder.model.script import Script

if TYPE_CHECKING:
    import anthropic

LIVE_SWITCH = "LOOPCOURSE_LIVE"  # set by `loopcourse start --live`, and never in a check


def lesson_client(script: Script, **options: Any) -> "anthropic.Anthropic":
    """A client for `script`, or for a real model if the learner has switched that on.

    A demonstration that needs the model to misbehave on cue uses `scripted_client` instead.
    """
    if os.getenv(LIVE_SWITCH) and (url := os.getenv(f"{LIVE_SWITCH}_URL")):
        import anthropic

        # The address is the local relay's, which holds the real key and enforces the caps.
        return anthropic.Anthropic(base_url=url, api_key=os.environ["ANTHROPIC_API_KEY"])
    return scripted_client(script, **options)
