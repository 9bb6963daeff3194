"""The model and the tools that lesson 5 and its exercise use."""

import re

from autograder.lessons.loop.demo import PARCEL_CODE
from autograder.lessons.shop import GET_ORDER, get_order, tool
from autograder.model.script import Call, Prompt, Reply, Transcript, transcript

SCANS = {
    "PX-5521": ["Mon: collected from the shop", "Tue: at the Leeds depot"],
    "PX-7730": ["Fri: collected from the shop", "Mon: handed to the customer"],
    "PX-1048": [
        "Mon: collected from the shop",
        "Tue: at the Leeds depot",
        "Wed: on the van, due by 6pm",
        "Wed: damaged on the van, going back to the shop",
    ],
}


def parcel_scans(code: str) -> str:
    return "\n".join(SCANS[code])


TOOLS = [GET_ORDER, tool("parcel_scans", "A parcel's scans, oldest first.", code="string")]
FUNCTIONS = {"get_order": get_order, "parcel_scans": parcel_scans}


@transcript
def script(prompt: Prompt) -> Transcript:
    """Answers "Should I wait in for order 8215?" from the last scan that it is shown."""
    asked = re.search(r"wait in for order (\d{4})", prompt.task)
    if not asked or all(offered.get("name") != "parcel_scans" for offered in prompt.tools):
        return
    found = yield Reply(Call("get_order", id=int(asked[1])))
    if not (code := PARCEL_CODE.search(found.text)):
        yield Reply(f"I could not find order {asked[1]}. Could you check the number?")
        return
    scans = yield Reply(Call("parcel_scans", code=code[0]))
    latest = (scans.text.strip() or "none").splitlines()[-1]
    yield Reply(f'{"Yes" if "due" in latest else "No"}. Its latest scan says "{latest}".')
