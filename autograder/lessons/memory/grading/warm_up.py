"""What the SDK builds on first use and this exercise needs, built once for every submission."""

from random import Random

from autograder.lessons.memory.grading.conversations import handed_over
from autograder.lessons.memory.grading.trim import with_thinking
from autograder.lessons.memory.ledger import READ_PAGE
from autograder.lessons.memory.reader import Reader
from autograder.lessons.to_json import to_json
from autograder.messages import Json
from autograder.model.api import scripted_client
from autograder.model.models import MODEL


def warm_up() -> None:
    messages = handed_over(with_thinking(Random(0)).messages, objects_every=1)[:-1]
    request: Json = {"model": MODEL, "tools": [READ_PAGE], "messages": messages}
    client = scripted_client(Reader())
    client.messages.count_tokens(**request)
    to_json(client.messages.create(**request, max_tokens=1024, cache_control={"type": "ephemeral"}))
