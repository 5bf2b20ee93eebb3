// The top of the page: the totals, the chart of ops, and the table of rules.

/** How many nodes of each op the input and the output have, the commonest op first. */
function countOps(audit) {
  const ops = new Map();
  const countsOf = ({ op }) => ops.get(op) ?? ops.set(op, { op, before: 0, after: 0 }).get(op);
  const added = new Map(audit.firings.flatMap((each) => each.added.map((node) => [node.id, node])));
  for (const node of audit.firings.flatMap((firing) => firing.removed)) {
    if (!added.delete(node.id)) countsOf(node).before++;
  }
  for (const node of audit.kept) countsOf(node).before++;
  for (const node of [...audit.kept, ...added.values()]) countsOf(node).after++;
  return [...ops.values()].sort((a, b) => peak(b) - peak(a) || a.op.localeCompare(b.op));
}

const peak = (counts) => Math.max(counts.before, counts.after);
const numberCell = (text, kind = "") => html("td", { class: `number ${kind}` }, text);

function showOps(ops) {
  const bar = (counts, side) =>
    html("div", { class: `bar ${side}`, style: `width: ${(100 * counts[side]) / peak(ops[0])}%` });
  fill(byId("ops"), ops.map((counts) =>
    html("tr", {},
      html("th", {}, counts.op),
      html("td", { class: "bars" }, bar(counts, "before"), bar(counts, "after")),
      numberCell(grouped(counts.before), "before"),
      numberCell(grouped(counts.after), "after"))));
}

/** Milliseconds by rule and pass, over all stages. */
function timeByRule(run) {
  const times = new Map();
  for (const [id, ms] of run.stages.flatMap((stage) => Object.entries(stage.rules))) {
    times.set(id, (times.get(id) ?? 0) + ms);
  }
  return times;
}

function showRules(run, audit, onChoice) {
  const times = timeByRule(run);
  const timeCell = (ms) => numberCell(ms?.toFixed(2) ?? "");
  const rules = Object.entries(audit.summary).sort(([, a], [, b]) => b.fired - a.fired);
  fill(byId("rules"), rules.map(([id, { fired, refused }]) => {
    const button = html("button", { class: "link" }, id);
    button.onclick = () => onChoice(id);
    return html("tr", {},
      html("th", {}, button),
      numberCell(grouped(fired)),
      numberCell(refused > 0 ? grouped(refused) : "", "refused"),
      timeCell(times.get(id)),
      html("td", { class: "why" }, run.why[id].replaceAll("\n", " ")));
  }));

  const idle = [...times].filter(([id]) => !Object.hasOwn(audit.summary, id));
  if (idle.length === 0) return;
  fill(byId("idle"), [html("tr", {},
    html("th", { colspan: 3 }, `${idle.length} more tried`),
    timeCell(sum(idle.map(([, ms]) => ms))),
    html("td", { class: "why" }, "They found nothing to change."))]);
}

/** What the audit says of the run as a whole. */
function showRecord(audit) {
  const hash = (side) => audit[side] &&
    html("span", { title: audit[side].hash }, ` · ${side} ${audit[side].hash.slice(0, 12)}`);
  const verdicts = { "agree": "verified", "differ": "differs", "not verified": "not verified" };
  const verdict = verdicts[audit.verification?.verdict] ?? "run without verifying";
  const parts = [`regraft ${audit.regraft}`, hash("input"), hash("output"), ` · ${verdict}`];
  fill(byId("record"), parts);
  if (audit.never_fired.length === 0) return;
  fill(byId("never-fired"), [`Never fired: ${audit.never_fired.join(", ")}`]);
}

/** `onChoice` is told the id of a rule that the reader picks. */
function showOverview(run, audit, onChoice) {
  const ops = countOps(audit);
  const nodes = (side) => grouped(sum(ops.map((counts) => counts[side])));
  const totals = [
    `target ${audit.target}${audit.release ? ` ${audit.release}` : ""}`,
    `${nodes("before")} → ${nodes("after")} nodes`,
    counted(audit.firings.length, "firing"),
    counted(audit.refusals.length, "refusal"),
  ];
  if (run.stages.length > 0) totals.push(`${sum(run.stages.map(({ ms }) => ms)).toFixed(1)} ms`);
  document.title = `${printable(run.model)}: regraft report`;
  fill(byId("model"), [run.model]);
  fill(byId("totals"), [totals.join(" · ")]);
  showRecord(audit);
  showOps(ops);
  showRules(run, audit, onChoice);
}
