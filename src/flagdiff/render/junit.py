"""JUnit XML, for other CI systems: a suite for each pair of runs, and a case for each endpoint.

A case's time is its route's median latency in the later run.
"""

from collections import defaultdict
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from flagdiff.gate.verdict import fails
from flagdiff.model.report import Comparison, Endpoint, FailOn, Finding, Report
from flagdiff.render import wording
from flagdiff.render.escape import printable


def render(report: Report) -> str:
    root = Element("testsuites", name="flagdiff")
    root.extend(_suite(comparison, report.gate.fail_on) for comparison in report.comparisons)
    if report.errors:
        suite = SubElement(root, "testsuite", name="verdict")
        for number, error in enumerate(report.errors, 1):
            case = SubElement(suite, "testcase", classname="flagdiff", name=f"no verdict ({number})", time="0.000")
            SubElement(case, "error", message=printable(error))
    for counted in (*root, root):
        for attribute, tag in (
            ("tests", "testcase"),
            ("failures", "failure"),
            ("errors", "error"),
            ("skipped", "skipped"),
        ):
            counted.set(attribute, str(sum(1 for _ in counted.iter(tag))))
        counted.set("time", f"{sum(float(case.attrib['time']) for case in counted.iter('testcase')):.3f}")
    root.attrib.pop("skipped")  # the schema has it on suites only
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _key(one: Finding | Endpoint) -> tuple[str, str]:
    return one.test, wording.where(one)


def _suite(comparison: Comparison, fail_on: FailOn) -> Element:
    suite = Element("testsuite", name=printable(f"{comparison.before} → {comparison.after}"))
    findings: dict[tuple[str, str], list[Finding]] = defaultdict(list)
    for finding in comparison.findings:
        findings[_key(finding)].append(finding)
    medians = {(route.method, route.path): route.after.p50 for route in comparison.routes}
    for endpoint in comparison.endpoints:
        case = SubElement(
            suite, "testcase", classname=printable(endpoint.test or "flagdiff"), name=printable(wording.where(endpoint))
        )
        case.set("time", f"{(medians.get((endpoint.method, endpoint.path)) or 0) / 1000:.3f}")
        found = findings.get(_key(endpoint), [])
        if failing := [finding for finding in found if fails(finding, fail_on)]:
            message = printable("; ".join(f"{finding.subject} {finding.cause}" for finding in failing[:5]))
            SubElement(case, "failure", message=message, type=failing[0].kind).text = _details(failing)
        elif endpoint.verdict == "UNCOMPARED":
            SubElement(case, "skipped", message=printable(f"not compared: {endpoint.note}"))
        if others := [finding for finding in found if not fails(finding, fail_on)]:
            SubElement(case, "system-out").text = _details(others)
    return suite


def _details(findings: list[Finding]) -> str:
    lines = [f"{one.id} ({one.state}) {one.subject} {one.cause}: {' → '.join(wording.sides(one))}" for one in findings]
    return "\n".join(map(printable, lines))
