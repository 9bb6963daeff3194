"""Cases for `edit_file`: a file's text, and one edit of it."""

from dataclasses import dataclass
from pathlib import Path
from random import Random

FILE = Path("shop", "prices.py")


@dataclass
class Edit:
    before: str | bytes | None  # bytes are not UTF-8, and None is no file
    old: str
    new: str
    setting: str = ""  # what is unusual about it, as a sentence for the learner
    approved: bool = True

    @property
    def stored(self) -> bytes | None:
        return self.before.encode() if isinstance(self.before, str) else self.before

    @property
    def after(self) -> str | None:
        """The text that a yes leads to, or None if the edit cannot be made."""
        if isinstance(self.before, str) and self.old and self.before.count(self.old) == 1:
            return self.before.replace(self.old, self.new)
        return None


@dataclass
class EditCase:
    edits: list[Edit]
    judges_the_question: bool = False
    like_windows: bool = False


def _source(rng: Random) -> str:
    return (
        f"RATE = 0.{rng.randrange(11, 49)}\n\n\n"
        "def total(prices):\n    net = sum(prices[1:])  # before tax\n    return net * (1 + RATE)\n"
        "\n\ndef label(net):\n    return f'{net:.2f}'\n"
    )


def plain_edits(rng: Random) -> EditCase:
    text = _source(rng)
    return EditCase(
        [
            Edit(text, "before tax", f"in {rng.choice(['pounds', 'euros'])}"),
            Edit(text, "  # before tax", "", "An empty `new` removes the text."),
            Edit(text, "def label", "# Two places.\ndef label", "`new` holds `old`."),
            Edit(text, "RATE = ", "TAX = ", "`old` is at the very start of the file."),
            Edit(
                text, "before tax\n    return net", "tax\n\n    return -net", "`old` has two lines."
            ),
            Edit(text, "    net = ", "\tgross =  ", "Spaces at both ends are part of the text."),
            Edit(text, "rices):", "arts):", "`old` begins in the middle of a word."),
            Edit(text, " RATE)", " 0)", "Only one RATE has a space before it."),
            Edit("Net\nnet\nNET\n", "net", "gross", "Capitals matter, so `old` is there once."),
            Edit("All of it.", "All of it.", "", "`old` is the whole file."),
            Edit("a = 1\n\n\n", "\n\n\n", "\n", "`old` holds nothing but line breaks."),
            Edit(text, "before tax", "before tax", "`new` is the same as `old`."),
        ]
    )


def odd_pieces(rng: Random) -> EditCase:
    text, plain = _source(rng), "`old` and `new` are plain text, not patterns."
    return EditCase(
        [
            Edit(text, "sum(prices[1:])", "sum(prices)", plain),
            Edit("a.c\nabc\n", "a.c", "x", plain),
            Edit(text, "before tax", "see C:\\new\\1 or \\g<0>", plain),
            Edit(text, "{net:.2f}", "{net:.1f} {0} %s", plain),
            Edit("name = 'Cre\u0302pes'  # 9 €\n", "9 €", "→ 鍋"),
            Edit("a === b\n", "==", "=", "`text.count(old)` gives 1."),
            Edit(text, "before tax", "a\r\nb\rc\t\x00 \n", "`new` has unusual characters."),
            Edit("a\r\nb\na\nb\n", "a\r\nb", "c", "Only one of the two has `\\r\\n`."),
            Edit(text, text, text * 80, "`old` is the whole file, and `new` is long."),
        ]
    )


def odd_files(rng: Random) -> EditCase:
    text, old, new = _source(rng), "before tax", "net"
    rows = "".join(f"ITEM_{number} = '{'pan ' * 25}'\n" for number in range(600))
    return EditCase(
        [
            Edit(f"\n  {text}  \n\n", old, new, "The file has empty lines at both ends."),
            Edit(text.rstrip(), old, new, "The file has no line break at its end."),
            Edit(text.replace("\n", "\r\n"), old, new, "The file has Windows line endings."),
            Edit(text.replace("\n", "\r\n"), old, "a\nb", "`new` has another kind of line ending."),
            Edit(f"a \t\n\tb\x00\n{text}", old, new, "The file has tabs and a null character."),
            Edit(f"a\r\nb\rc\x0c\n{text}", old, new, "The file mixes kinds of line ending."),
            Edit(f"\ufeff{text}", old, new, "The file begins with an invisible character."),
            Edit(rows + text + rows, old, new, "The file is long."),
        ]
    )


def edits_like_windows(rng: Random) -> EditCase:
    text = f"# “Crêpes”\n{_source(rng)}"
    return EditCase([Edit(text, "before tax", "→ €")], like_windows=True)


def impossible_edits(rng: Random) -> EditCase:
    text = _source(rng)
    return EditCase(
        [
            Edit(text, "after tax", "net"),
            Edit(text, "def ", "async def "),
            Edit("x = x + x\n", "x", "y", "All of them are on one line."),
            Edit("a\nb\n" * rng.randrange(11, 19), "a\nb", "c", "`old` has two lines."),
            Edit(text, "", "# Prices\n"),
            Edit("", "", "# Prices\n", "The file is empty too."),
            Edit(text, "Before Tax", "net", "It is there only with other capitals."),
            Edit(text, "\tnet = sum", "net = max", "It is there only with spaces for the tab."),
            Edit(text, "after tax", "before tax", "Only `new` is in the file."),
            Edit("# =====\n", "==", "-", "Count them as `text.count(old)` does."),
            Edit("a\n" * 1234, "a", "b"),
            Edit("a\r\nb\r\n", "a\nb", "c", "It is there only with another line ending."),
            Edit(text, " # before tax ", "", "It is there only without its last space."),
            Edit("Cre\u0302pes\n", "Crêpes", "x", "The file spells ê with two characters."),
            Edit(text, "after tax", "after tax", "`new` is the same as `old`."),
            Edit("", "before tax", "net", "The file is empty."),
            Edit(None, "before tax", "net"),
            Edit(text.encode() + b"# caf\xe9\n", "before tax", "net"),
        ]
    )


def questions(rng: Random) -> EditCase:
    text, two_lines = _source(rng), "tax\n    return net"
    edits = [
        Edit(text, "[1:]", "[:]", "`old` is only a part of its line."),
        Edit(text, "before tax", "net", approved=False),
        Edit(text, two_lines, "VAT\n    net += 1\n    return -net", "It came after a no."),
        Edit(text, "def label(net):\n", "", "It only removes a line."),
        Edit(text, "def label(net):\n", "", "It only removes a line.", approved=False),
        Edit(text, "before tax", "net", "An earlier call with these arguments got a no."),
        Edit(text, "before tax", "net", "An earlier call got a yes.", approved=False),
        Edit(text.replace("\n", "\r\n"), "tax", "VAT", "It has Windows line endings.", False),
        Edit("pass\n" * 2000 + text, "before tax", "net", "The change is far down a long file."),
        Edit(
            text,
            "  # before tax",
            "".join(f"\n    step_{n}()" for n in range(900)),
            "The change is long.",
        ),
        Edit(f"x = [{'1, ' * 900}2]\n", "2", "3", "The line is long."),
        Edit("    a = 1\n\tb = 2\n", "1\n\tb", "3\n\tc", "The spaces are part of each line."),
        Edit("if a:\n  b()\n", "  b", "    b", "Only the spaces change."),
        Edit("x()\nx()\nx()\ny()\n", "x()\nx()\ny", "y", "It removes two of three equal lines."),
        Edit("-- a\n++ b\n", "a\n++ b", "c\n++ d", "The lines themselves begin with signs."),
        Edit(text, text, "", "It removes everything."),
        Edit(text, "after tax", "net"),
        Edit(text, "def ", "async def "),
        Edit(text, "", "# Prices\n"),
    ]
    return EditCase(edits, judges_the_question=True)
