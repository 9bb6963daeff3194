"""Values, counts and calls in a few words, for the message of a finding."""


def brief(text: object, width: int = 60) -> str:
    flat = " ".join(str(text)[: width * 20].split())
    return flat if len(flat) <= width else flat[: width - 3] + "..."


def quoted(text: object, width: int = 60) -> str:
    return f'"{brief(text, width)}"'


def plural(count: float, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def show_value(value: object) -> str:
    """Recorded data as Python wrote it. A record holds what JSON cannot as {"repr": ...}."""
    if isinstance(value, list):
        return f"[{', '.join(map(show_value, value))}]"
    if not isinstance(value, dict):
        return repr(value)
    if list(value) == ["repr"]:
        return str(value["repr"])
    return f"{{{', '.join(f'{key!r}: {show_value(item)}' for key, item in value.items())}}}"


def kind_of(value: object) -> str:
    """The name of recorded data's type."""
    return "object" if isinstance(value, dict) and list(value) == ["repr"] else type(value).__name__


def show_call(name: object, arguments: object, width: int = 60) -> str:
    if isinstance(arguments, dict):
        arguments = ", ".join(f"{key}={value!r}" for key, value in arguments.items())
    return brief(f"{name}({arguments})", width)
