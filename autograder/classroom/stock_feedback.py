"""`nbgrader release_feedback` in a class folder."""

import glob
from pathlib import Path

from nbgrader.exchange.default import ExchangeReleaseFeedback

from autograder.classroom.filing import FROM_THE_EXCHANGE


class ReleaseToExchangeUsers(ExchangeReleaseFeedback):  # type: ignore[misc]
    """nbgrader's own stops at the first student who did not submit through the exchange."""

    src_path: str

    def copy_files(self) -> None:
        served, others = 0, []
        for place in map(Path, sorted(glob.glob(self.src_path))):
            if all((place / name).is_file() for name in FROM_THE_EXCHANGE):
                self.src_path = glob.escape(str(place))
                super().copy_files()
                served += 1
            else:
                others.append(place.parent.name)
        if others:
            tell = self.log.warning if served else self.fail
            tell(
                "These students did not submit through the exchange, so they cannot fetch from "
                f"it. Hand back their pages in feedback/ yourself: {'; '.join(others)}"
            )
