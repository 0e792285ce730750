// The leading taxa's effects with their intervals, rank by rank.

const FOREST_LINES = 26;
const LINE_HEIGHT = 18;

function forestChart(result, taxa, width) {
  const effect = effectOf(result);
  const tested = taxa.filter((taxon) => Number.isFinite(taxon[effect.field]));
  if (!tested.length) return NO_ESTIMATES;
  const { headings, points, lines } = forestLines(result, tested, effect, 0.4 * width);

  const labelRoom = Math.max(...points.flatMap((point) => point.lines.map(textWidth)), 60);
  const columns = [{ field: "q", title: "q" }];
  if (width > 500) columns.unshift({ field: "estimate", title: effect.log ? "HR" : "Estimate" });
  const extent = points.flatMap((point) => [point.x, point.low, point.high]);
  const x = quantity("x", effectAxis(effect, extent, width - labelRoom - 20));
  const y = quantity("y", { scale: { domain: [lines + 0.1, -0.1], nice: false }, axis: null });
  const color = literal("colour", "nominal");
  const text = (field) => ({ y, text: { field } });
  const label = { type: "text", x: -8, align: "right", ...centredLines() };
  const arrows = points.flatMap((point) =>
    point.beyond.map(([at, shape]) => ({ ...point, x: at, shape })),
  );

  const lineHeight = Math.min(Math.max(LINE_HEIGHT, 260 / lines), 48);
  let offset = 0;
  const numbers = columns.flatMap(({ field, title }) => {
    offset +=
      12 + Math.max(...points.map((point) => textWidth(point[field])), textWidth(title) + 4);
    const mark = { type: "text", x: "width", dx: offset, align: "right" };
    const heading = { ...mark, y: -8, text: title, fontWeight: "bold" };
    return [layer(points, { ...mark, color: MUTED }, text(field)), layer([{}], heading, {})];
  });
  const spec = fitted(width, lines * lineHeight, [
    chosenLayer({ type: "rule", strokeWidth: lineHeight, color: "#e3f0f9" }, { y }),
    dashedRule({ x: { datum: effect.none } }),
    layer(headings, { ...label, fontWeight: "bold" }, text("lines")),
    layer(points, label, text("lines")),
    layer(
      points,
      { type: "rule", strokeWidth: 1.6 },
      { x: { ...x, field: "low" }, x2: { field: "high" }, y, color },
    ),
    layer(
      arrows,
      { type: "point", filled: true, opacity: 1 },
      { x, y, color, shape: literal("shape", "nominal") },
    ),
    layer(
      points,
      { type: "point", size: 60, opacity: 1 },
      { x, y, stroke: color, fill: literal("fill", "nominal") },
    ),
    ...numbers,
  ]);
  return {
    spec,
    points,
    caption: forestCaption(result, effect, points, tested, arrows.length > 0),
  };
}

// Each rank gets a heading and a fair share of the lines. A rank with few taxa leaves more to others.
function forestLines(result, tested, effect, room) {
  const ranks = result.ranks
    .map((rank) => tested.filter((taxon) => taxon.rank === rank))
    .filter((members) => members.length);
  const linesWith = (most) => sum(ranks.map((members) => 1 + Math.min(members.length, most)));
  let most = 3;
  while (most < FOREST_LINES && linesWith(most + 1) <= FOREST_LINES) most++;

  const [headings, points] = [[], []];
  let lines = 0;
  const nextLine = (label) => {
    const text = wrapped(label, room);
    const height = 0.25 + 0.75 * text.length;
    lines += height;
    return { lines: text, y: lines - height / 2 };
  };
  for (const members of ranks) {
    if (ranks.length > 1) headings.push(nextLine(capitalised(members[0].rank)));
    const leading = members.slice(0, most).sort((a, b) => b[effect.field] - a[effect.field]);
    points.push(
      ...leading.map((taxon) => ({
        ...forestPoint(result, taxon, effect),
        ...nextLine(taxon.label),
      })),
    );
  }
  return { headings, points, lines };
}

function forestPoint(result, taxon, effect) {
  const value = taxon[effect.field];
  const [low, high] = effect.interval?.map((end) => taxon[end]) ?? [effect.none, value];
  const colour = effectColour(effect, taxon);
  const ends = [
    [low, "triangle-left"],
    [high, "triangle-right"],
  ];
  return {
    taxon: taxon.id,
    tip: taxonTip(result, taxon),
    x: effect.onAxis(value),
    low: effect.onAxis(low),
    high: effect.onAxis(high),
    beyond: ends
      .filter(([end]) => effect.onAxis(end) !== end)
      .map(([end, shape]) => [effect.onAxis(end), shape]),
    colour,
    fill: taxon.detected ? colour : "#ffffff",
    estimate: effect.estimate(taxon),
    q: pValue(taxon.q),
  };
}

function forestCaption(result, effect, points, tested, anyBeyond) {
  const which = points.length < tested.length ? "The top taxa" : "The tested taxa";
  const anyDetected = tested.some((taxon) => taxon.detected);
  return [
    `${which}${result.ranks.length > 1 ? ", rank by rank" : ""}${effect.interval ? ", with 95% intervals" : ""}.`,
    anyDetected ? "Filled points are detected." : "None of them is detected.",
    effect.interval
      ? "The intervals do not allow for testing many taxa; q does."
      : "The lines join each estimate to zero, and are not intervals.",
    effect.log && "Hazard ratios (HR) are per standard deviation of arcsine-root abundance.",
    anyBeyond && "An arrow marks an interval that runs off the axis.",
  ]
    .filter(Boolean)
    .join(" ");
}
