// Draws one side of a firing: its nodes, the values that they read, and those that they replace.

const MOST_BOXES = 16; // Of nodes, and again of each kind of value.
const LONGEST_LABEL = 20;
const CHARACTER_WIDTH = 6.7; // Of the font that style.css gives the boxes.
const BOX = { height: 20, padding: 6, gapBeside: 8, gapBelow: 18 };

/** Exporters' names differ at the end, so that is the part to keep. */
function shortened(name) {
  const characters = [...printable(name)];
  if (characters.length <= LONGEST_LABEL) return characters.join("");
  return `…${characters.slice(1 - LONGEST_LABEL).join("")}`;
}

function makeBox(kind, name, tooltip = name) {
  const label = shortened(name);
  const width = label.length * CHARACTER_WIDTH + 2 * BOX.padding;
  return { kind, label, tooltip, width, sources: [], readers: [] };
}

/** The boxes, each after those that it reads. */
function connect({ nodes, initializers, results }) {
  const boxes = [];
  const makers = new Map(); // By the name of a value.
  let values = 0;
  const makerOf = (name) => {
    if (!makers.has(name) && values++ < MOST_BOXES) {
      boxes.push(makeBox(initializers.includes(name) ? "initializer" : "value", name));
      makers.set(name, boxes.at(-1));
    }
    return makers.get(name);
  };
  const add = (box, inputs) => {
    box.sources = inputs.filter((name) => name !== "").map(makerOf).filter(Boolean);
    for (const source of box.sources) source.readers.push(box);
    boxes.push(box);
  };
  for (const node of inOrder(nodes.slice(-MOST_BOXES))) {
    const call = `${node.outputs.join(", ")} = ${node.op}(${node.inputs.join(", ")})`;
    const box = makeBox("node", node.op, node.name === "" ? call : `[${node.name}] ${call}`);
    add(box, node.inputs);
    for (const output of node.outputs) makers.set(output, box);
  }
  initializers.forEach(makerOf);
  for (const { name, value } of results.slice(0, MOST_BOXES)) add(makeBox("result", name), [value]);
  return boxes;
}

/** The audit lists nodes by id, and a newer node may feed an older one. */
function inOrder(nodes) {
  const seen = new Set();
  const ordered = [];
  const visit = (node) => {
    if (seen.has(node)) return;
    seen.add(node);
    const feeds = (other) => other.outputs.some((name) => name && node.inputs.includes(name));
    nodes.filter(feeds).forEach(visit);
    ordered.push(node);
  };
  nodes.forEach(visit);
  return ordered;
}

/**
 * Puts each box in the row above its highest reader, and as nearly over its readers as there is
 * room. Returns the size of the whole.
 */
function arrange(boxes) {
  const rows = []; // From the bottom.
  for (const box of boxes.toReversed()) {
    box.row = 1 + Math.max(-1, ...box.readers.map((reader) => reader.row));
    (rows[box.row] ??= []).unshift(box);
  }
  const mean = (numbers) => sum(numbers) / (numbers.length || 1);
  for (const row of rows) {
    for (const box of row) box.wish = mean(box.readers.map((reader) => port(reader, box)));
    row.sort((a, b) => a.wish - b.wish);
    let free = -Infinity;
    for (const box of row) {
      box.x = Math.max(free, box.wish - box.width / 2);
      free = box.x + box.width + BOX.gapBeside;
    }
    const drift = mean(row.map((box) => centre(box) - box.wish));
    for (const box of row) box.x -= drift;
  }
  const left = Math.min(...boxes.map((box) => box.x));
  for (const box of boxes) {
    box.x -= left;
    box.y = (rows.length - 1 - box.row) * (BOX.height + BOX.gapBelow);
  }
  return {
    width: Math.max(...boxes.map((box) => box.x + box.width)),
    height: rows[0][0].y + BOX.height,
  };
}

const centre = (box) => box.x + box.width / 2;

/** Where on its top edge `box` reads `source`. Operands go from left to right. */
function port(box, source, index = box.sources.indexOf(source)) {
  return box.x + (box.width * (index + 1)) / (box.sources.length + 1);
}

function drawEdges(box, boxes) {
  return box.sources.map((source, index) => {
    const [x0, y0] = [centre(source), source.y + BOX.height];
    const [x1, y1] = [port(box, source, index), box.y];
    const [x, y] = [(x0 + x1) / 2, (y0 + y1) / 2];
    // An edge that skips a row bows round the box that would hide it.
    const obstacle = boxes.find((other) =>
      y0 < other.y && other.y < y1 && Math.abs(x - centre(other)) < other.width / 2 + BOX.padding);
    const bow = obstacle ? (x < centre(obstacle) ? -0.9 : 0.9) * obstacle.width : 0;
    return svg("path", { d: `M${x0},${y0} C${x0 + bow},${y} ${x1 + bow},${y} ${x1},${y1}` });
  });
}

function drawBox({ kind, label, tooltip, x, y, width }) {
  return svg("g", { class: kind, transform: `translate(${x} ${y})` },
    svg("title", {}, tooltip),
    svg("rect", { width, height: BOX.height, rx: kind === "node" ? 3 : BOX.height / 2 }),
    svg("text", { x: width / 2, y: BOX.height / 2 }, label));
}

/**
 * `side` has `nodes`, the names of its `initializers`, and `results`: for each value that the rest
 * of the model reads, its `name`, and the `value` of this side that gives it.
 */
function drawGraph(kind, side) {
  const boxes = connect(side);
  if (boxes.length === 0) return html("figure", { class: kind }, html("figcaption", {}, "nothing"));
  const { width, height } = arrange(boxes);
  const drawn = (boxKind) => boxes.filter((box) => box.kind === boxKind).length;
  const isWhole = drawn("node") === side.nodes.length && drawn("value") < MOST_BOXES &&
    drawn("initializer") === side.initializers.length && drawn("result") === side.results.length;
  const caption = `only a part: ${counted(side.nodes.length, "node")} in all`;
  return html("figure", { class: kind },
    svg("svg", { width, viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": kind },
      ...boxes.flatMap((box) => drawEdges(box, boxes)), ...boxes.map(drawBox)),
    isWhole ? null : html("figcaption", {}, caption));
}
