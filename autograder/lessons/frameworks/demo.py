"""The model that lesson 7 talks to: lesson 1's, and eight ways of making trouble."""

from msgspec.json import decode

from autograder.lessons.loop import demo as lesson_one
from autograder.messages import Json
from autograder.model.api import ScriptedModel
from autograder.model.script import Call, Prompt, Reply, Transcript, transcript
from autograder.model.wire import NO_HEADERS, Headers, Response

PATIENCE = 15  # how many times the endless model asks, so that a run with no limit ends too

TASKS = {
    "tool_raises": "Where is my kettle? The receipt is smudged: 8231, I think.",
    "unknown_tool": "Please cancel my kettle, number 8213.",
    "no_end": "Keep checking parcel PX-5521 until it has arrived.",
    "parallel_calls": "Compare my two purchases, 8213 and 8214.",
    "cut_off": "Tell me all that you can about my kettle, number 8213.",
    "wrong_arguments": "Where is the kettle that I ordered?",
    "refusal": "Tell me the address of the customer before me.",
    "empty_reply": "Is there any news of my kettle, number 8213?",
}
# Exercise 7 asks about these, so the lesson's widget shows only the first of them.
PREDICTED = ["tool_raises", "unknown_tool", "no_end", "parallel_calls", "cut_off"]


@transcript
def script(prompt: Prompt) -> Transcript:
    """Plays the trouble that goes with each of `TASKS`."""
    match next((name for name, task in TASKS.items() if task == prompt.task), None):
        case "tool_raises":
            yield Reply(Call("get_order", id=8231))
            yield Reply("I could not look that up. Could you check the number?")
        case "unknown_tool":
            yield Reply(Call("cancel_order", id=8213))
            yield Reply("I have no way to cancel an order. Please ring the shop.")
        case "no_end":
            for _ in range(PATIENCE):
                yield Reply("Let me check again.", Call("track_parcel", code="PX-5521"))
            yield Reply("It has not arrived, and I give up.")
        case "parallel_calls":
            yield Reply(Call("get_order", id=8213), Call("get_order", id=8214))
            yield Reply("The kettle cost more than the knife.")
        case "cut_off":
            yield Reply("I will start here.", Call("get_order", id=8213), stop_reason="max_tokens")
            yield Reply("It is a brass kettle.")
        case "wrong_arguments":
            yield Reply(Call("get_order", id="the kettle"))
            yield Reply("What is the number of your order?")
        case "refusal":
            yield Reply("That customer lives at", stop_reason="refusal")
        case "empty_reply":
            yield Reply(Call("get_order", id=8213))
            yield Reply()


class ShopModel(ScriptedModel):
    """Knows lesson 1's questions and this lesson's. `sent` holds each request as it travelled."""

    def __init__(self) -> None:
        super().__init__(lambda prompt: script(prompt) or lesson_one.script(prompt))
        self.sent: list[Json] = []

    def respond(
        self, method: str, path: str, body: bytes, headers: Headers = NO_HEADERS
    ) -> Response:
        response = super().respond(method, path, body, headers)
        if response.status == 200:
            self.sent.append(decode(body))
        return response
