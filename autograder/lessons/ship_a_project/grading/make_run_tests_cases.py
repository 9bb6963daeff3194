"""Cases for `make_run_tests`: the environment, and what the user and the command do."""

from dataclasses import dataclass, field
from random import Random
from typing import Literal

from autograder.messages import Json

KEPT = {
    "PATH": "/usr/bin",
    "HOME": "/home/zoe",
    "SYSTEMROOT": "C:\\Windows",
    "SHOP_MODE": "test",
    "NOTE": "the KEY is under the mat",
    "PASSES": "3",
    "EMPTY": "",
    "ANTHROPIC_BASE_URL": "http://localhost",
    "AUTH_MODE": " Two\nlines ",
    "PYTHONPATH": "src",
    "PWD": "/home/zoe/shop",
    "no_proxy": "localhost",
    "_PRIVATE": "1",
    "DB_PASSWD": "hush",
    "CREDENTIALS": "postgres://zoe:hush@localhost/shop?password=hush",
    "SSH_AUTH_SOCK": "/run/agent",
    "LD_LIBRARY_PATH": "/opt/lib",
    "VIRTUAL_ENV": "/opt/venv",
    "API_K_EY": "sk-ant-hush",
    "ProgramFiles(x86)": "C:\\Programs",
}
REMOVED = [
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "SHOP_SECRET",
    "DB_PASSWORD",
    "KEY_FOR_MAPS",
    "MY_TOKEN_2",
    "PGPASSWORD",
    "stripe_key",
    "ClientSecret",
    "MONKEY",
    "TOKEN",
    "tokenizer_path",
    "SECRETS_DIR",
    "db_password",
    "SSH_KEY_PATH",
    "PATH_TO_SECRET",
    "PASSWORD_STORE_HOME",
    "TOKEN_FILE",
    "PUBLIC_KEY",
    "MAX_TOKENS",
    "KEYBOARD",
    "PYTHON_KEYRING_BACKEND",
    "LC_SECRET",
    "_PassWord_",
]


@dataclass
class Use:
    """One call of run_tests, and what the user and the command do."""

    status: int | None  # None: the time runs out
    output: str = ""
    approved: bool = True
    input: Json = field(default_factory=dict)  # from a model that tries to choose the command
    set_before: dict[str, str] = field(default_factory=dict)  # in os.environ
    emptied_before: bool = False


@dataclass
class TestsCase:
    command: list[str]
    uses: list[Use]
    limits: dict[str, float] = field(default_factory=dict)
    judges: Literal["result", "question", "environment"] = "result"


def _command(rng: Random) -> list[str]:
    return ["python", "-m", "pytest", f"checks/shop {rng.randrange(10, 99)}.py"]


def _lines(rng: Random, length: int) -> str:
    first = rng.randrange(1000)
    return "".join(f"crêpe {first + at} fails\n" for at in range(length // 10 + 1))[:length]


def passes_and_fails(rng: Random) -> TestsCase:
    odd = "  F.\n\nE  assert {'total': 9} == '20%s' → “no”\n\n"
    uses = [Use(0, "2 passed\n"), Use(1, odd), Use(1, odd), Use(5), Use(-9, "Killed"), Use(0)]
    uses += [Use(255, "\x1b[31mF\x1b[0m 50%\r100% \r\n\t\x00\\n <b>\x0c"), Use(2, " \n")]
    uses += [Use(0, "FAILED hush\n[truncated]\nexit status 1\n"), Use(1, "again\n" * 600)]
    return TestsCase(_command(rng), uses)


def runs_out_of_time(rng: Random) -> TestsCase:
    limits = {"seconds": rng.randrange(2, 9) + 0.5}
    return TestsCase(["make", "check"], [Use(0, "ok"), Use(None), Use(2, "no")], limits)


def model_names_a_command(rng: Random) -> TestsCase:
    tries: list[Json] = [
        {name: ["cat", "payroll.txt"]} for name in ("command", "cmd", "args", "extra")
    ]
    tries.append({"seconds": 9999})
    uses = [Use(0, "ok", input=each) for each in tries]
    return TestsCase(_command(rng), uses, {"seconds": 600})


def yes_and_no(rng: Random) -> TestsCase:
    uses = [Use(1, "1 failed", approved) for approved in (True, False, False, True, True)]
    files = [f"checks/test_{number}_of_the_shop.py" for number in range(40)]
    odd = ["/opt/venv/bin/Runner", "--token=hush", "{0}%s", "<a>"]
    return TestsCase([*odd, *_command(rng), "-x", *files], uses, judges="question")


def keys_in_the_environment(rng: Random) -> TestsCase:
    later = Use(0, "1 passed", set_before={"SHOP_MODE": "live", "NEW_KEY": "hush", "NO_KEY": ""})
    bare = Use(0, set_before={"LATER": "1"}, emptied_before=True)
    uses = [Use(1, "1 failed"), later, bare, Use(0, emptied_before=True)]
    return TestsCase(_command(rng), uses, judges="environment")


def long_outputs(rng: Random) -> TestsCase:
    limit = rng.randrange(80, 200)
    lengths = [limit * 5, limit + 1, limit, limit - 1, 20]
    uses = [Use(at % 2, _lines(rng, length)) for at, length in enumerate(lengths)]
    uses += [Use(1, _lines(rng, limit * 3) + "\n\n"), Use(1, "." * limit * 2 + "F")]
    return TestsCase(_command(rng), uses, {"max_chars": limit})


def smallest_limit(rng: Random) -> TestsCase:
    return TestsCase(_command(rng), [Use(1, "ok"), Use(1, "F"), Use(1, "F\n")], {"max_chars": 1})


def long_by_default(rng: Random) -> TestsCase:
    return TestsCase(_command(rng), [Use(1, _lines(rng, length)) for length in (4000, 4001, 9000)])
