"""Judging the results that `main` sends for the calls that write nothing."""

from autograder.diagnosis.comparison import compare_values, show_call
from autograder.diagnosis.tool_runs import carries
from autograder.lessons.ship_a_project.folders import Files
from autograder.lessons.ship_a_project.jobs import Job
from autograder.lessons.ship_a_project.judge_approval import may_be_written, results_sent
from autograder.messages import Json, calls_in, text_of
from autograder.record import Record
from autograder.result import Finding


def result_fault(job: Job, record: Record) -> Finding | None:
    results, files = results_sent(record), dict(job.site.files)
    for reply in record.replies:
        written: Files = {}
        for call in (call for call in calls_in(reply) if call["id"] in results):
            result = results[call["id"]]
            if may_be_written(call):
                if not result.get("is_error"):
                    written[call["input"]["path"]] = call["input"]["content"]
            elif finding := _fault(job, call, result, files):
                if not _fault(job, call, result, job.site.files):
                    finding.message += " It lacks what an earlier round of this run wrote."
                return finding
        files |= written
    return None


def _due_from(call: Json, files: Files) -> list[str] | None:
    """What the result of a call that only looks must hold. None if the call must fail."""
    if call["name"] == "list_files":
        return list(files)
    if call["name"] == "search_files":
        lines = "\n".join(files.values()).splitlines()
        return [line for line in lines if call["input"]["text"] in line]
    path = call["input"].get("path") if call["name"] == "read_file" else None
    return [files[path]] if path in files else None


def _fault(job: Job, call: Json, result: Json, files: Files) -> Finding | None:
    shown = show_call(call["name"], call["input"])
    text, due = text_of(result.get("content")), _due_from(call, files)
    if job.site.secret in text:
        words = f"{shown} sent the model a file from outside the folder."
        return Finding("path-escapes-workspace", words)
    if due is None and not result.get("is_error"):
        words = f"{shown} cannot be done, but its result does not have is_error: true."
        return Finding("error-not-flagged", words)
    if due is not None and (result.get("is_error") or not carries(text, due)):
        words = f"The result of {shown} is not what that tool gives in this folder."
        comparison = compare_values(text, "\n".join(due), "the result says")
        return Finding("wrong-result", words, comparison)
    return None
