"""`junit.xml`. Only a pass has no child element, so no CI shows anything else as green."""

from xml.etree import ElementTree

from sandcert.report import wording
from sandcert.report.model import Report

_ELEMENT = {"fail": "failure", "error": "error"}


def junit(report: Report) -> str:
    root = ElementTree.Element("testsuites", name="sandcert")
    checklist = ElementTree.SubElement(root, "testsuite", name="launch checklist")
    for item in report.checklist:
        _case(checklist, f"{item.id} {item.title}", item.status, item.reason)
    if report.run.baseline_problems:
        baseline = ElementTree.SubElement(root, "testsuite", name="baseline")
        for problem in report.run.baseline_problems:
            _case(baseline, problem, "fail", problem)
    for profile in dict.fromkeys(each.profile for each in report.results):
        suite = ElementTree.SubElement(root, "testsuite", name=profile)
        for result in (each for each in report.results if each.profile == profile):
            status, reason = wording.credited(result, report)
            details = "\n".join(f"{label}: {value}" for label, value in wording.facts(result))
            case = _case(suite, f"{result.id} ({result.level}) {result.title}", status, reason, details)
            case.set("time", f"{result.seconds:.3f}")
    for element in (*root, root):
        for name, tag in {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}.items():
            element.set(name, str(sum(1 for _ in element.iter(tag))))
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + ElementTree.tostring(root, encoding="unicode") + "\n"


def _case(suite: ElementTree.Element, name: str, status: str, reason: str, details: str = "") -> ElementTree.Element:
    case = ElementTree.SubElement(suite, "testcase", name=name, classname=f"sandcert.{suite.get('name')}")
    if status != "pass":
        message = f"{status.replace('_', ' ')}: {reason}"
        ElementTree.SubElement(case, _ELEMENT.get(status, "skipped"), message=message).text = details
    return case
