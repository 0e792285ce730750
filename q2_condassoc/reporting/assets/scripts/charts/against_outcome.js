// A measure of each sample, such as a taxon's abundance, against the outcome.

import { whole } from "../format.js";
import { outcomeGroups } from "../statistics/groups.js";
import { centredLines, wrapped } from "./text.js";
import { byGroup, dots, fitted, INK, layer, MUTED, quantity } from "./theme.js";
import { trajectoriesChart } from "./trajectories.js";

export function outcomeChart(result, measure, width) {
  if (result.hasTrajectories) return trajectoriesChart(result, measure, width);
  const x = measure.axis(width);
  // An interval's residual says little more than whether it ended in the event.
  const events = result.hasUpdates && outcomeGroups(result);
  const byResidual = result.survival && !events;
  const outcomeOf = (sample, at) => {
    if (events) return events.names[events.of[at]];
    return byResidual ? sample.martingale : sample.outcome;
  };
  const points = result.used.map((sample, at) => ({
    value: measure.values[at],
    outcome: outcomeOf(sample, at),
    tip: `${sample.id}\n${measure.format(measure.values[at])}`,
  }));
  const levels = events ? events.names : result.details.levels;
  const spec = levels.length
    ? boxPlots(levels, points, x, width)
    : scatterPlot(result, points, x, width);
  const caption = [
    `Each point is a sample${result.parameters.cluster ? ", not a cluster" : ""}${measure.aside}.`,
    levels.length && "Boxes show the median and the quartiles.",
    byResidual && "A residual above zero means worse survival than the covariates predict.",
    !byResidual && "The plot is not adjusted for covariates.",
  ];
  return { spec, caption };
}

function boxPlots(levels, samples, x, width) {
  const boxes = levels.map((level, y) => {
    const values = samples
      .filter((sample) => sample.outcome === level)
      .map((sample) => sample.value);
    const [low, value, high] = vega.quartiles(values);
    const lines = [...wrapped(level, 0.3 * width), `n = ${whole(values.length)}`];
    return { group: y, y, top: y - 0.33, bottom: y + 0.33, low, value, high, lines };
  });
  // Multiples of the golden ratio spread the points evenly, and the same way every time.
  const points = samples.map((sample, at) => ({
    ...sample,
    group: levels.indexOf(sample.outcome),
    y: levels.indexOf(sample.outcome) + 0.5 * (((at * 0.618034) % 1) - 0.5),
  }));
  const y = quantity("y", {
    scale: { domain: [levels.length - 0.5, -0.5], nice: false },
    axis: null,
  });
  const color = { ...byGroup(levels, width).color, legend: null };
  const across = { y: { ...y, field: "top" }, y2: { field: "bottom" } };
  const label = { type: "text", x: -8, align: "right", ...centredLines() };
  const rowHeight = 8 + 13 * Math.max(...boxes.map((box) => box.lines.length));
  return fitted(width, Math.max(250, rowHeight * levels.length), [
    layer(
      boxes,
      { type: "rect", opacity: 0.16 },
      { x: { ...x, field: "low" }, x2: { field: "high" }, ...across, color },
    ),
    layer(points, dots(points.length), { x, y, color }),
    layer(boxes, { type: "rule", strokeWidth: 2, color: INK }, { x, ...across }),
    layer(boxes, label, { y, text: { field: "lines" } }),
  ]);
}

function scatterPlot(result, points, x, width) {
  const { plotted, subject } = result.details.outcome;
  const title = result.survival ? "Martingale residual" : (plotted ?? subject);
  const y = quantity("outcome", {
    scale: { zero: false, padding: 8 },
    axis: { title: wrapped(title, 270) },
  });
  return fitted(width, 280, [layer(points, { ...dots(points.length), color: MUTED }, { x, y })]);
}
