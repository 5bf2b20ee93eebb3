// The list of firings and refusals. All are searched, but only a page of them is ever drawn.

const PAGE_SIZE = 24;

const nodesOf = (entry) => entry.removed?.concat(entry.added) ?? (entry.node ? [entry.node] : []);

/** Everything that a search may find an entry by. */
function searchText(entry) {
  return [
    entry.step ? `step:${entry.step}` : entry.reason,
    entry.rule, entry.source, entry.stage, entry.scope,
    nodesOf(entry).map((node) => [node.op, node.name, node.inputs, node.outputs]),
    entry.removed_initializers, entry.added_initializers, entry.removed_functions,
  ].flat(3).join(" ").toLowerCase() + " ";
}

function drawChange(firing) {
  const side = (nodes, initializers = [], age) => {
    const results = (firing.replaced ?? []).map((each) => ({ name: each.old, value: each[age] }));
    return { nodes, initializers, results };
  };
  return [
    drawGraph("before", side(firing.removed, firing.removed_initializers, "old")),
    html("span", { class: "arrow" }, "→"),
    drawGraph("after", side(firing.added, firing.added_initializers, "new")),
  ];
}

function drawRefusal(refusal) {
  const outputs = refusal.node?.outputs.filter((name) => name !== "") ?? [];
  const results = outputs.map((name) => ({ name, value: name }));
  return [
    refusal.node && drawGraph("before", { nodes: [refusal.node], initializers: [], results }),
    html("p", { class: "reason" }, refusal.reason),
  ];
}

/** What a graph has no room for. It is made when it is opened, since it may be long. */
function drawDetails(entry) {
  const label = ({ op, name, id }) => (name ? `${op} '${name}'` : `${op}#${id}`);
  const binding = ([name, value]) => `${name} = ${JSON.stringify(value)}`;
  const withAttributes = (node) =>
    [label(node), ...Object.entries(node.attributes ?? {}).map(binding)].join(", ");
  const facts = () => Object.entries({
    "node": entry.node && [label(entry.node)],
    "removed": entry.removed?.map(label),
    "added": entry.added?.map(withAttributes),
    "removed initializers": entry.removed_initializers,
    "added initializers": entry.added_initializers,
    "removed functions": entry.removed_functions,
    "bindings": Object.entries(entry.bindings).map(binding),
  });
  const place = [entry.stage, entry.scope, entry.fidelity].join(" · ");
  const list = html("dl", {});
  const details = html("details", {}, html("summary", {}, place), list);
  details.ontoggle = () => fill(list, facts().flatMap(([term, lines]) =>
    lines?.length ? [html("dt", {}, term), ...lines.map((line) => html("dd", {}, line))] : []));
  return details;
}

function drawCard({ kind, entry }) {
  const isFiring = kind === "firing";
  return html("article", { class: kind },
    html("h3", {},
      html("span", { class: "step" }, isFiring ? `step ${entry.step}` : "refused"),
      html("span", { class: "rule" }, entry.rule),
      html("span", { class: "source" }, entry.source)),
    html("div", { class: "change" }, ...(isFiring ? drawChange : drawRefusal)(entry)),
    drawDetails(entry));
}

class FiringList {
  #all;
  #found;
  #first; // The index in #found at which the page starts.

  constructor(audit) {
    const item = (kind, entry, time) => ({ kind, entry, time, text: searchText(entry) });
    this.#all = [
      ...audit.firings.map((entry) => item("firing", entry, entry.step)),
      ...audit.refusals.map((entry) => item("refusal", entry, entry.after_step + 0.5)),
    ].sort((a, b) => a.time - b.time);
    byId("rule").append(...Object.keys(audit.summary).map((id) => html("option", {}, id)));
    for (const control of ["search", "rule", "kind"]) byId(control).oninput = () => this.#filter();
    byId("previous").onclick = () => this.#turnTo(this.#first - PAGE_SIZE);
    byId("next").onclick = () => this.#turnTo(this.#first + PAGE_SIZE);
    this.#filter();
  }

  showRule(id) {
    byId("rule").value = id;
    byId("search").value = byId("kind").value = "";
    this.#filter();
    byId("changes").scrollIntoView();
  }

  #filter() {
    const [rule, kind] = [byId("rule").value, byId("kind").value];
    // With a space after it, `step:1` does not find step 12.
    const words = byId("search").value.toLowerCase().split(/\s+/)
      .map((word) => (/^step:\d+$/.test(word) ? `${word} ` : word));
    this.#found = this.#all.filter((item) =>
      (rule === "" || item.entry.rule === rule) &&
      (kind === "" || item.kind === kind) &&
      words.every((word) => item.text.includes(word)));
    this.#turnTo(0);
  }

  #turnTo(first) {
    this.#first = first;
    const page = this.#found.slice(first, first + PAGE_SIZE);
    const end = first + page.length;
    const range = `${grouped(first + 1)}–${grouped(end)} of ${grouped(this.#found.length)}`;
    fill(byId("cards"), page.map(drawCard));
    fill(byId("range"), [page.length > 0 ? range : "none"]);
    byId("previous").disabled = first === 0;
    byId("next").disabled = end === this.#found.length;
    if (byId("changes").getBoundingClientRect().top < 0) byId("changes").scrollIntoView();
  }
}
