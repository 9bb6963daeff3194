"""Text with the characters that real tasks, outputs and documents hold."""

from random import Random

_PIECES = (
    *("{order}", "{ 0", "100%½m²", "%s", "$1", '"quoted"', "it's", "C:\\new\\1", "1<2 &amp;"),
    *("crêpe", "急須·cafe\u0301", "🫖", "(a+b)*", "two  spaces", "a\ttab"),
)


def awkward_line(rng: Random) -> str:
    """Every piece once, in a new order, so that no kind of character is missed by chance."""
    return " ".join(["Note", *rng.sample(_PIECES, len(_PIECES)), str(rng.randrange(1000, 9000))])


def awkward_text(rng: Random) -> str:
    """The same over several lines, with a blank one and a Windows line end."""
    return awkward_line(rng).replace(" ", "\n\n", 1).replace(" ", "\r\n", 1)
