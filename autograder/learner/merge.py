"""Bringing a newer notebook into a workspace without losing what the learner wrote."""

from autograder.messages import Json


def merged(delivered: Json, mine: Json, new: Json) -> Json:
    """`new`, with every cell of `mine` that is not as it was `delivered`.

    An answer goes into its own cell. Any other cell of the learner's, an edited one of ours
    included, follows the cell that it followed before.
    """
    untouched = {_text(cell) for cell in delivered["cells"]}
    was = {cell.get("id"): _text(cell) for cell in delivered["cells"]}
    cells = [dict(cell) for cell in new["cells"]]
    ids = {cell["id"] for cell in cells}
    answered: set[str] = set()
    after = -1  # the position of the cell that the next of the learner's follows
    for cell in mine["cells"]:
        at = next((at for at, ours in enumerate(cells) if _is_same_cell(cell, ours)), None)
        ours = cells[at] if at is not None else None
        is_ours = _text(cell) == was.get(cell.get("id")) or _text(cell) in untouched
        if at is not None and ours and (is_ours or _text(cell) == _text(ours)):
            after = at
        elif at is not None and ours and _is_answer(ours) and ours["id"] not in answered:
            answered.add(ours["id"])
            cells[at], after = cell | {"id": ours["id"], "metadata": ours["metadata"]}, at
        elif not is_ours:
            after = max(after, at if at is not None else after) + 1
            cells.insert(after, _as_own_cell(cell, ids))
    stamps = mine.get("metadata", {}).get("loopcourse", {}) | new["metadata"].get("loopcourse", {})
    return new | {"cells": cells, "metadata": new["metadata"] | {"loopcourse": stamps}}


def has_work(delivered: Json, mine: Json) -> bool:
    """Whether the learner has written anything. Running a cell is not writing."""
    return list(map(_text, mine["cells"])) != list(map(_text, delivered["cells"]))


def _text(cell: Json) -> str:
    return "".join(cell["source"]).strip()


def _grading(cell: Json) -> Json:
    return dict(cell.get("metadata", {}).get("nbgrader", {}))


def _is_answer(cell: Json) -> bool:
    return bool(_grading(cell).get("solution"))


def _is_same_cell(mine: Json, ours: Json) -> bool:
    return ours["id"] in (mine.get("id"), _grading(mine).get("grade_id"))


def _as_own_cell(cell: Json, ids: set[str]) -> Json:
    id = str(cell.get("id") or "mine")
    while id in ids:
        id = f"{id[:40]}-{len(ids)}"
    ids.add(id)
    locks = ("nbgrader", "editable", "deletable")
    metadata = {key: value for key, value in cell.get("metadata", {}).items() if key not in locks}
    return cell | {"id": id, "metadata": metadata}
