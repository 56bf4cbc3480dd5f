// Protections that the later side lost or gained.

const securityFindings = (comparison) => comparison.findings.filter((finding) => finding.kind === "security");

function securityTab(view) {
  const { comparison, labels } = view;
  const columns = [
    ["Weakness", "wide"],
    ["Endpoint", "wide"],
    [`${labels[0]} → ${labels[1]}`, "wide"],
  ];
  const cells = (title) => (finding) => [
    [title(finding), h("div", h("code.faint", finding.field))],
    endpointCell(finding),
    finding.examples.map(([, ...sides]) => beforeAndAfter(sides)),
  ];
  const linked = (finding) => [
    findingLink(view, finding, finding.cause),
    finding.state === "known" && [" ", badge("Accepted", "info")],
  ];
  return [
    section(
      `New in ${quoted(labels[1])}`,
      "Read from the recordings: a 401 or 403 that became a success, a cookie that lost a protection, a security " +
        "header that went, CORS that opened, and a secret, card number or stack trace that appeared.",
      table(columns, securityFindings(comparison), cells(linked), "None of these was found."),
    ),
    section(
      "Resolved",
      `Weaknesses that ${quoted(labels[0])} has and ${quoted(labels[1])} does not.`,
      table(
        columns,
        comparison.resolved,
        cells((finding) => finding.cause),
        "None.",
      ),
    ),
  ];
}
