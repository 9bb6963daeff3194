"""Removing the folder in which learner code ran."""

import shutil
import subprocess


def remove_scratch(folder: str) -> None:
    try:
        shutil.rmtree(folder, ignore_errors=True)
    except RecursionError:  # folders nested more deeply than Python can follow
        subprocess.run(["rm", "-rf", "--", folder], check=False)
