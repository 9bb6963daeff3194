"""The welcome page: a Jupyter server extension, so that it is worked out afresh on every visit."""

import asyncio
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from jupyter_server.base.handlers import JupyterHandler
from jupyter_server.serverapp import ServerApp
from jupyter_server.utils import url_path_join
from tornado import web

from autograder.learner.lab import WELCOME
from autograder.learner.progress import standings
from autograder.learner.workspace import Workspace
from autograder.lessons.client import LIVE_SWITCH
from autograder.views.html import page, render

_one_at_a_time = ThreadPoolExecutor(1)  # the worker serves one submission at a time


def welcome_page(workspace: Workspace, lab: str) -> str:
    found = list(standings(workspace))
    todo = next((each for each in found if each.status != "passed"), None)
    body = render("welcome.html", standings=found, todo=todo, lab=lab, live=os.getenv(LIVE_SWITCH))
    return page("loopcourse", body)


class WelcomeHandler(JupyterHandler):
    @web.authenticated
    async def get(self) -> None:
        workspace = Workspace(Path(self.settings["server_root_dir"]).expanduser())
        work = _one_at_a_time.submit(welcome_page, workspace, url_path_join(self.base_url, "lab"))
        self.set_header("Cache-Control", "no-store")
        await self.finish(await asyncio.wrap_future(work))


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(server: ServerApp) -> None:
    server.web_app.add_handlers(".*", [(url_path_join(server.base_url, WELCOME), WelcomeHandler)])
