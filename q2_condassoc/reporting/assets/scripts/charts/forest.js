// The leading taxa's effects with their intervals, rank by rank.

import { effectOf, partEffectOf, scaleEffectOf, sourceOf } from "../effect.js";
import { capitalised, pValue, whole } from "../format.js";
import { pointOf } from "../verdicts.js";
import {
  arrowLayers,
  effectAxis,
  intervalOnAxis,
  NO_ESTIMATES,
  verdictLegend,
} from "./effect_axis.js";
import { centredLines, textWidth, wrapped } from "./text.js";
import { chosenLayer, dashedRule, fitted, layer, MUTED, quantity, titled } from "./theme.js";

export const FOREST_SIZES = [40, 100, 400]; // the most discoveries to draw, for the reader to choose
const FEWEST_TAXA = 15; // fewer discoveries are joined by the next taxa
const LINE_HEIGHT = 17;

export function forestChart(result, selection, most, width) {
  const effect = effectOf(result);
  const tested = selection.listed.filter((taxon) => Number.isFinite(taxon[effect.field]));
  if (!tested.length) return NO_ESTIMATES;
  const discoveries = selection.listed.filter((taxon) => taxon.detected).length;
  const drawn = tested.slice(0, Math.min(Math.max(discoveries, FEWEST_TAXA), most));
  const { groupOf, params, color, shape } = verdictLegend(result, drawn, 0.55 * width);
  const { headings, points, lines } = forestLines(result, drawn, groupOf, 0.4 * width);

  const labelRoom = Math.max(...points.flatMap((point) => point.lines.map(textWidth)), 60);
  const columns = [{ field: "q", title: "q" }];
  if (width > 480) columns.unshift({ field: "estimate", title: "Estimate" });
  const strata = effect.interval ? points.flatMap((point) => strataTicks(result, point)) : [];
  const extent = points.flatMap((point) => [point.x, point.low, point.high]);
  extent.push(...strata.map((tick) => tick.x));
  const x = quantity("x", effectAxis(effect, extent, width - labelRoom - 20));
  const y = quantity("y", { scale: { domain: [lines + 0.1, -0.1], nice: false }, axis: null });
  const text = (field) => ({ y, text: { field } });
  const label = { type: "text", x: -8, align: "right", ...centredLines() };

  const lineHeight = Math.min(Math.max(LINE_HEIGHT, 260 / lines), 48);
  let offset = 0;
  const numbers = columns.flatMap(({ field, title }) => {
    offset +=
      12 + Math.max(...points.map((point) => textWidth(point[field])), textWidth(title) + 4);
    const mark = { type: "text", x: "width", dx: offset, align: "right" };
    const heading = { ...mark, y: -8, text: title, fontWeight: "bold" };
    return [layer(points, { ...mark, color: MUTED }, text(field)), layer([{}], heading, {})];
  });
  const spec = fitted(
    width,
    lines * lineHeight,
    [
      chosenLayer({ type: "rule", strokeWidth: lineHeight, color: "#e3f0f9" }, { y }),
      dashedRule({ x: { datum: effect.none } }),
      layer(headings, { ...label, fontWeight: "bold" }, text("lines")),
      layer(points, label, text("lines")),
      layer(
        points,
        { type: "rule", strokeWidth: 1.6 },
        { x: { ...x, field: "low" }, x2: { field: "high" }, y, color },
      ),
      ...arrowLayers(points, x, y),
      strata.length &&
        layer(
          strata,
          { type: "point", shape: "M0,-1V1", size: 110, strokeWidth: 1.2, color: MUTED },
          { x, y },
        ),
      layer(points, { type: "point", filled: true, size: 70, opacity: 1 }, { x, y, color, shape }),
      ...numbers,
    ],
    params,
  );
  const notes = [
    selection.words,
    sourceOf(result),
    effect.interval ? "Lines are 95% intervals." : "Lines join each estimate to zero.",
    strata.length && `Ticks are the estimates within each ${result.parameters.strata}.`,
    drawn.some((taxon) => foundElsewhere(result, taxon)) &&
      "† Found on a scale, such as presence, where it is clearer than on this axis.",
  ];
  const caption = [
    effect.interval && "The intervals do not allow for testing many taxa; q does.",
    points.some((point) => Object.keys(point.beyond).length) &&
      "An arrow marks an interval that runs off the axis.",
  ];
  return { spec: titled(spec, forestTitle(drawn, discoveries), ...notes), points, caption };
}

function forestTitle(drawn, discoveries) {
  const shown = drawn.filter((taxon) => taxon.detected).length;
  const others = drawn.length - shown;
  if (!discoveries) return `No discoveries; the top ${others > 1 ? `${others} taxa` : "taxon"}`;
  const all = discoveries > 1 ? `All ${discoveries} discoveries` : "The one discovery";
  const which = shown < discoveries ? `The top ${shown} of ${whole(discoveries)} discoveries` : all;
  return others ? `${which}, and the next ${others > 1 ? `${others} taxa` : "taxon"}` : which;
}

// A discovery whose interval here holds no effect, since its signal lies on another scale.
function foundElsewhere(result, taxon) {
  return scaleEffectOf(result, taxon) && effectOf(result).holdsNone(taxon);
}

// Rank by rank, each under its heading.
function forestLines(result, drawn, groupOf, room) {
  const effect = effectOf(result);
  const ranks = result.ranks
    .map((rank) => drawn.filter((taxon) => taxon.rank === rank))
    .filter((members) => members.length);
  const [headings, points] = [[], []];
  let lines = 0;
  const nextLine = (label) => {
    const text = wrapped(label, room);
    const height = 0.25 + 0.75 * text.length;
    lines += height;
    return { lines: text, y: lines - height / 2 };
  };
  for (const members of ranks) {
    if (result.ranks.length > 1) headings.push(nextLine(capitalised(members[0].rank)));
    const leading = members.sort((a, b) => b[effect.field] - a[effect.field]);
    points.push(
      ...leading.map((taxon) => ({
        ...forestPoint(result, taxon, effect),
        ...nextLine(taxon.label + (foundElsewhere(result, taxon) ? " †" : "")),
        group: groupOf(taxon),
      })),
    );
  }
  return { headings, points, lines };
}

function strataTicks(result, { taxon, y }) {
  const effect = partEffectOf(result);
  return (result.byStratum.get(taxon) ?? [])
    .filter((row) => Number.isFinite(row.estimate))
    .map((row) => ({
      taxon,
      y,
      x: effect.onAxis(row.estimate),
      tip: `${row.stratum}\n${effect.text(row)}`,
    }));
}

function forestPoint(result, taxon, effect) {
  const value = taxon[effect.field];
  const [low, high] = effect.interval?.map((end) => taxon[end]) ?? [effect.none, value];
  return {
    ...pointOf(result, taxon),
    ...intervalOnAxis(effect, value, low, high),
    estimate: effect.estimate(taxon),
    q: pValue(taxon.q),
  };
}
