"""Write docs/bugs.md from the catalogue: python -m tools.bug_page"""

from autograder.diagnosis.catalogue import AUDIT_FILE, catalogue
from autograder.files import write_whole
from autograder.material import ROOT, lessons

PAGE = ROOT / "docs" / "bugs.md"
_OPENING = """# The bug catalogue

Every bug that the grader can name. A lesson's bugs also apply in the lessons after it. Each has
three hints, which a failed check and `loopcourse hint` show. `python -m tools.bug_page` generates
this page from `autograder/diagnosis/bugs/`.
"""


def page() -> str:
    titles = {each.number: f"Lesson {each.number}: {each.title}" for each in lessons()}
    lines = [_OPENING]
    for number, title in {0: "Any exercise", **titles, AUDIT_FILE: "Only in an audit"}.items():
        rows = [["Bug", "What it is", "Taught in"], ["---"] * 3]
        for bug in catalogue().values():
            if bug.lesson == number:
                rows.append([f"`{bug.name}`", bug.summary.replace("|", "\\|"), bug.section])
        columns = 3 if number in titles else 2
        lines += [f"## {title}", "", *(f"| {' | '.join(row[:columns])} |" for row in rows), ""]
    return "\n".join(lines)


if __name__ == "__main__":
    write_whole(PAGE, page())
