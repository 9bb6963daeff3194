"""Making a Moodle worksheet that is filled in a second time import as a fresh one would.

Moodle skips a row if its grade was changed after the row's "Last modified (grade)". Uploading an
earlier export is such a change. So where an earlier export from the same row had another grade,
the row gets the present time. Other rows keep their date, which protects changes made in Moodle.
"""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from autograder.classroom.showing.lms_export import GradeSheet
from autograder.files import write_whole

_DATE_COLUMN = "Last modified (grade)"


def update_dates(target: GradeSheet, record: Path) -> list[str]:
    """Change the filled-in sheet, and add its grades to `record`.

    Returns the students whose dates should change but cannot, as in another language's worksheet.
    """
    exported: dict[str, set[str]] = {}
    with suppress(FileNotFoundError, msgspec.DecodeError):
        exported = msgspec.json.decode(record.read_bytes(), type=dict[str, set[str]])
    column, stale = target.sheet.column(_DATE_COLUMN), []
    for each in target.students:
        if each.grade_before is None:
            continue
        grades = exported.setdefault(f"{each.student.lms_id} {each.grade_before}", set())
        grades.add(each.row[target.column].replace(",", "."))
        if len(grades) > 1 and column is not None:
            each.row[column] = datetime.now(UTC).isoformat(timespec="seconds")
        elif len(grades) > 1:
            stale.append(each.student.name)
    write_whole(record, msgspec.json.encode(exported))
    return stale
