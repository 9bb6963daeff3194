import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "scripted-model.md"


def test_the_examples_run():
    examples = re.findall(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)
    assert examples
    exec("\n".join(examples), {"__name__": __name__})
