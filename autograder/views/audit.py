"""An audit's report as terminal text, JSON, a page and JUnit XML."""

import json
from xml.etree import ElementTree

from autograder.audit.report import OUT_OF_SIGHT, Report, ScenarioResult
from autograder.diagnosis.catalogue import bug_of
from autograder.messages import Json
from autograder.result import Finding
from autograder.views.terminal import finding_text, wrapped
from autograder.views.text import fitted, harmless, paint, terminal_width

_COLOURS = {"passed": "green", "failed": "red", "not tested": "dim"}
_OTHER_NAMES = (
    "Conversations are shown in the Messages API's terms: tool_use is a tool call, tool_result is "
    "its output, and thinking is a reasoning item."
)


def audit_text(report: Report) -> str:
    pieces = ["\n".join(map(_scenario_line, report.scenarios))]
    for finding in report.findings:
        where = ", ".join(each.name for each in report.failed_by(finding.bug))
        pieces.append(f"{paint(finding.bug, 'red')} (in {where})\n\n{_with_fix(finding)}")
    pieces += [wrapped(f"Advice, {it.bug}: {it.message}", "") for it in report.advice]
    pieces += [paint(wrapped(note, ""), "dim") for note in _notes(report)]
    summary = "\n".join(fitted(report.summary, 0, terminal_width()))
    return "\n\n".join([*pieces, paint(summary, "bold")])


def _scenario_line(result: ScenarioResult) -> str:
    status = paint(f"{result.status:<10}", _COLOURS[result.status])
    detail = result.finding.bug if result.finding else result.detail
    return f"{result.name:<18} {status}  {harmless(detail)}".rstrip()


def _with_fix(finding: Finding) -> str:
    return f"{finding_text(finding)}\n\n{wrapped(' '.join(bug_of(finding).hints[1:]))}"


def _notes(report: Report) -> list[str]:
    translated = "OpenAI" in report.api and report.findings
    return [_OTHER_NAMES, OUT_OF_SIGHT] if translated else [OUT_OF_SIGHT]


def audit_json(report: Report) -> str:
    def scenario(it: ScenarioResult) -> Json:
        bug, detail = (it.finding.bug, it.finding.message) if it.finding else (None, it.detail)
        return {"name": it.name, "status": it.status, "bug": bug, "detail": detail}

    def finding(it: Finding) -> Json:
        where = [each.name for each in report.failed_by(it.bug)]
        said = {"bug": it.bug, "message": it.message, "api_error": it.api_error}
        return said | {"scenarios": where, "hints": bug_of(it).hints}

    return json.dumps(
        {
            "scenarios": list(map(scenario, report.scenarios)),
            "findings": list(map(finding, report.findings)),
            "advice": [{"bug": it.bug, "message": it.message} for it in report.advice],
        }
    )


def audit_page(report: Report, command: str) -> str:
    from autograder.traces.masking import mask_keys_in
    from autograder.views.html import page, render

    report, command = mask_keys_in((report, command), tuple[Report, str])
    return page("Audit", render("audit.html", report=report, command=command, notes=_notes(report)))


def audit_junit(report: Report) -> bytes:
    statuses = [each.status for each in report.scenarios]
    counts = {
        "tests": len(statuses),
        "failures": statuses.count("failed"),
        "errors": 0,
        "skipped": statuses.count("not tested"),
    }
    suites = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(suites, "testsuite", {k: str(n) for k, n in counts.items()})
    suite.set("name", "loopcourse audit")
    for each in report.scenarios:
        names = {"classname": "audit", "name": each.name, "time": f"{each.seconds:.3f}"}
        case = ElementTree.SubElement(suite, "testcase", names)
        if finding := each.finding:
            message = _for_xml(f"{finding.bug}: {finding.message}")
            failure = ElementTree.SubElement(case, "failure", type=finding.bug, message=message)
            failure.text = _for_xml("\n".join([finding.message, *bug_of(finding).hints[1:]]))
        elif each.status == "not tested":
            ElementTree.SubElement(case, "skipped", message=_for_xml(each.detail))
    return bytes(ElementTree.tostring(suites, encoding="utf-8", xml_declaration=True))


def _for_xml(text: str) -> str:
    return harmless(text).replace("\ufffe", "").replace("\uffff", "")
