// One taxon's effect in each stratum, or between each pair of groups.

import { partEffectOf } from "../effect.js";
import { pValue, whole } from "../format.js";
import { heterogeneityOf, withRank } from "../verdicts.js";
import { arrowLayers, effectAxis, intervalOnAxis } from "./effect_axis.js";
import { centredLines, textWidth, wrapped } from "./text.js";
import { dashedRule, fitted, INK, layer, MUTED, quantity, titled } from "./theme.js";

const LINES = "Lines are 95% intervals, with an arrow where they run off the axis.";
const WIDE = 520; // pixels, from which the intervals are given in figures too

// `pooled` is the estimate from all strata, if there is one.
export function strataChart(result, taxon, strata, pooled, width) {
  const column = result.parameters.strata;
  const sizes = Map.groupBy(result.modelColumns.get(column) ?? [], String);
  const rows = strata.map((row) => {
    const size = sizes.get(row.stratum)?.length;
    return { ...row, label: size ? `${row.stratum} (n = ${whole(size)})` : row.stratum };
  });
  if (pooled) rows.push({ ...pooled, label: "All together", stressed: true });
  const [{ contrast }] = strata;
  const title = `${withRank(taxon)}, by ${column}${contrast ? `: ${contrast}` : ""}`;
  const notes = [heterogeneityOf(result, taxon), LINES];
  const caption = [
    "Each stratum has a model of its own. I² is the share of their differences that is beyond chance.",
    contrast && "I² and p are those of the comparison that differs most between strata.",
    rows.some((row) => Number.isNaN(row.estimate)) &&
      "A stratum has no estimate if the taxon or the outcome does not vary in it.",
    sizes.size > strata.length && "Strata with too few samples are not drawn.",
  ];
  return { spec: titled(estimatesPlot(result, rows, width), title, ...notes), caption };
}

export function contrastsChart(result, taxon, contrasts, width) {
  const { fdr } = result.parameters;
  const rows = contrasts.map((row) => ({ ...row, label: row.contrast, stressed: row.q <= fdr }));
  const tested = rows.some((row) => row.q >= 0);
  const notes = [LINES, tested && `A diamond marks q ≤ ${fdr}.`];
  const caption = [
    "The intervals do not allow for testing many taxa or pairs.",
    tested
      ? "The q-values allow for both. A pair is left out if too few of its samples hold the taxon."
      : "To test each pair, run the test with “pairwise”.",
    rows.some((row) => row.stressed && row.low < 0 && row.high > 0) &&
      "A detected pair's interval can hold 0, since the test also looks at presence and at the arcsine root.",
  ];
  return { spec: titled(estimatesPlot(result, rows, width), withRank(taxon), ...notes), caption };
}

// A row is {label, estimate, low, high, q, stressed}.
function estimatesPlot(result, rows, width) {
  const effect = partEffectOf(result);
  let lines = 0;
  const placed = rows.map((row) => {
    const text = wrapped(row.label, 0.36 * width);
    const height = 0.4 + 0.6 * text.length;
    const range = width > WIDE && !Number.isNaN(row.low) ? ` (${effect.range(row)})` : "";
    lines += height;
    return {
      ...intervalOnAxis(effect, row.estimate, row.low, row.high),
      lines: text,
      y: lines - height / 2,
      stressed: Boolean(row.stressed),
      number: effect.estimate(row) + range + (row.q >= 0 ? `, q = ${pValue(row.q)}` : ""),
      tip: `${row.label}\n${effect.text(row)}`,
    };
  });
  const points = placed.filter((point) => Number.isFinite(point.x));
  const room = (texts) => vega.extent(texts.map(textWidth))[1];
  const [left, right] = [
    room(placed.flatMap((row) => row.lines)),
    room(placed.map((row) => row.number)),
  ];
  const extent = points.flatMap((point) => [point.x, point.low, point.high]);
  const x = quantity("x", effectAxis(effect, extent, width - left - right - 30));
  const y = quantity("y", { scale: { domain: [lines + 0.1, -0.1], nice: false }, axis: null });
  const marks = (stressed, look) =>
    layer(
      points.filter((point) => point.stressed === stressed),
      { type: "point", filled: true, opacity: 1, ...look },
      { x, y },
    );
  return fitted(width, lines * Math.min(Math.max(22, 200 / lines), 40), [
    dashedRule({ x: { datum: effect.none } }),
    layer(
      placed,
      { type: "text", x: -8, align: "right", ...centredLines() },
      { y, text: { field: "lines" } },
    ),
    layer(
      points,
      { type: "rule", strokeWidth: 1.6, color: MUTED },
      { x: { ...x, field: "low" }, x2: { field: "high" }, y },
    ),
    ...arrowLayers(points, x, y),
    marks(false, { shape: "square", size: 60, color: MUTED }),
    marks(true, { shape: "diamond", size: 170, color: INK }),
    layer(
      placed,
      { type: "text", x: "width", dx: 10 + right, align: "right", color: MUTED },
      { y, text: { field: "number" } },
    ),
  ]);
}
