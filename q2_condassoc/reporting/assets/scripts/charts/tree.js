// The taxonomic tree, coloured by ΔR², with the most specific discoveries numbered.

const MOST_NUMBERED = 12;
const KEY_LINE = 17;

function hasTree(result) {
  return result.taxa.some((taxon) => isTested(taxon) && taxon.lineage);
}

function treeChart(result, width) {
  const tree = taxonomyOf(result);
  const tested = tree.nodes.filter((node) => node.taxon && isTested(node.taxon));
  tested.sort((a, b) => byEvidence(a.taxon, b.taxon));
  const specific = tested.filter((node) => node.taxon.most_specific);
  const distinct = tested.filter((node, at) => !tested.slice(0, at).some((other) => sameReads(node, other)));
  const numbered = specific.length ? specific.slice(0, MOST_NUMBERED) : distinct.slice(0, 4);
  layOutTree(tree, new Set(numbered));

  const inner = width - 2 * THEME.padding;
  const size = Math.min(inner, 440);
  const radius = size / 2 - 30;
  const at = (reach, angle) => ({
    x: inner / 2 + reach * radius * Math.sin(angle),
    y: size / 2 - reach * radius * Math.cos(angle),
  });
  const points = tested.toReversed().map((node) => ({
    ...at(node.reach, node.angle),
    taxon: node.id,
    tip: taxonTip(result, node.taxon),
    value: node.taxon.delta_r2,
    number: numbered.indexOf(node) + 1,
    size: numbered.includes(node) ? 270 : node.taxon.detected ? 90 : tested.length > 250 ? 26 : 48,
    outline: node.taxon.most_specific ? 2.2 : node.taxon.detected ? 1.1 : 0.3,
  }));
  points.sort((a, b) => a.size - b.size);

  const largest = Math.max(...points.map((point) => Math.abs(point.value))) || 1;
  const key = treeKey(result, numbered, inner, size);
  const place = { x: literal("x"), y: literal("y") };
  const fill = quantity("value", {
    scale: { type: "sqrt", domain: [-largest, 0, largest], range: ["#2f8fcb", "#f7f7f7", "#e8730c"], interpolate: "lab" },
    legend: { title: "ΔR²", titleOrient: "left", orient: "top", gradientLength: 180, gradientThickness: 10, values: [-largest, 0, largest], format: ".2~r" },
  });
  const outlined = { ...place, size: literal("size"), strokeWidth: literal("outline"), fill };
  const layers = [
    ...treeSectors(tree.nodes, at, radius),
    ...treeBranches(tree, at, radius),
    layer(points, { type: "point", stroke: INK, opacity: 1 }, outlined),
    layer(points.filter((point) => point.number), { type: "text", fontSize: 10, fontWeight: "bold", dy: 0.5 }, { ...place, text: { field: "number" } }),
    chosenLayer({ type: "point", size: 620, color: BLUE, strokeWidth: 2, opacity: 1 }, place),
    key.layer,
  ];
  const spec = { width: inner, height: size + key.height, layer: layers };
  return { spec, points, caption: treeCaption(specific, numbered, tree.complete) };
}

function sameReads(one, other) {
  return (one.taxon.same_as || one.id) === (other.taxon.same_as || other.id);
}

function wedge(at, arcs, mark) {
  const encoding = { theta: literal("from"), theta2: { field: "to" }, radius: literal("outer"), radius2: { field: "inner" } };
  return layer(arcs, { type: "arc", ...at(0, 0), ...mark }, { ...encoding, theta: { ...encoding.theta, stack: null }, radius: { ...encoding.radius, stack: null } });
}

// A band for each phylum, with its name if that fits.
function treeSectors(nodes, at, radius) {
  const phyla = nodes.filter((node) => node.depth === 2);
  const arcs = phyla.map(({ span, label }) => ({ from: span[0], to: span[1], outer: radius + 29, inner: radius + 12, tip: label }));
  const letters = phyla.flatMap(({ span, label }) => curvedText(label, span, radius + 20.5, (angle) => at(1 + 20.5 / radius, angle)));
  const encoding = { x: literal("x"), y: literal("y"), angle: literal("angle"), text: { field: "letter" } };
  return [
    wedge(at, arcs, { fill: "#e4e9ee", stroke: "#ffffff", strokeWidth: 2 }),
    layer(letters, { type: "text" }, encoding),
  ];
}

// Letter by letter along an arc, and upright in the lower half too.
function curvedText(text, [from, to], radius, at) {
  const length = textWidth(text);
  if (length + 6 > (to - from) * radius) return [];
  const middle = (from + to) / 2;
  const turn = Math.cos(middle) < 0 ? -1 : 1;
  const widths = [...text].map((letter) => vega.textMetrics.width({ font: FONT, fontSize: FONT_SIZE }, letter) || 3);
  return [...text].map((letter, place) => {
    const angle = middle + (turn * (sum(widths.slice(0, place)) + (widths[place] - sum(widths)) / 2)) / radius;
    return { ...at(angle), letter, tip: text, angle: (angle * 180) / Math.PI + (turn < 0 ? 180 : 0) };
  });
}

function treeBranches({ root, nodes }, at, radius) {
  const spokes = nodes.map((node) => {
    const inner = at(node.parent.reach, node.angle);
    return { ...at(node.reach, node.angle), x2: inner.x, y2: inner.y };
  });
  const forks = [root, ...nodes].filter((node) => node.children.length > 1 && node.reach);
  const arcs = forks.map(({ children, reach }) => {
    const [from, to] = vega.extent(children.map((child) => child.angle));
    return { from, to, outer: reach * radius, inner: reach * radius };
  });
  const line = { stroke: "#b4bdc6", strokeWidth: 0.8 };
  const ends = { x: literal("x"), y: literal("y"), x2: { field: "x2" }, y2: { field: "y2" } };
  return [wedge(at, arcs, line), layer(spokes, { type: "rule", ...line }, ends)];
}

function treeKey(result, numbered, width, top) {
  const columns = width > 460 ? 2 : 1;
  const lines = Math.ceil(numbered.length / columns);
  const entries = numbered.map(({ id, taxon }, place) => ({
    x: (Math.floor(place / lines) * width) / columns,
    y: top + KEY_LINE * (1 + (place % lines)),
    label: `${place + 1}. ${taxon.label}${taxon.rank === "feature" ? "" : ` (${taxon.rank})`}`,
    taxon: id,
    tip: taxonTip(result, taxon),
  }));
  const mark = { type: "text", align: "left", limit: width / columns - 8 };
  const encoding = { x: literal("x"), y: literal("y"), text: { field: "label" } };
  return { layer: layer(entries, mark, encoding), height: KEY_LINE * (lines + 0.5) };
}

function treeCaption(specific, numbered, complete) {
  const which = specific.length > numbered.length ? `; the first ${numbered.length} are numbered` : "";
  return [
    "Ranks run from the centre outwards. Orange taxa weaken the association when they are left out.",
    specific.length
      ? `Outlined taxa are detected. A heavy outline marks the most specific, with no discovery beneath them${which}.`
      : "Nothing in the tree is detected: the numbers mark the smallest p-values.",
    !complete && "Only the taxa with the smallest p-values are drawn.",
  ].filter(Boolean).join(" ");
}
