// Principal coordinates, with each group's centroid and 95% region.

import { number, percent, whole } from "../format.js";
import { centroidOf, regionOf } from "../statistics/region.js";
import { sum } from "../statistics/summaries.js";
import { wrapped } from "./text.js";
import {
  byGroup,
  coloursOf,
  dots,
  fitted,
  INK,
  layer,
  literal,
  quantity,
  titled,
} from "./theme.js";

export function ordinationChart(result, metric, groups, width) {
  const panel = ordinationPanel(result, groups, result.ordinations.get(metric));
  const { params, ...legend } = groupLegend(groups, width - 80);
  const layers = ordinationLayers(panel, sharedDomains([panel]), legend);
  const spec = fitted(width, Math.min(0.7 * width, 420), layers, params);
  const title = `Principal coordinates: ${result.distanceNames.get(metric)}`;
  return { spec: titled(spec, title), caption: ordinationCaption(result, metric, groups) };
}

function groupLegend(groups, room) {
  const options = { title: groups.title, orient: "bottom", colours: coloursOf(groups) };
  return byGroup(groups.names, room, options);
}

// The CAT paper's first figure: with the taxon and without it, on the same axes.
export function ordinationPairChart(result, taxon, groups, width) {
  const without = result.ordinationsWithout.get(taxon.hypothesis);
  const entire = result.ordinations.get(without.metric);
  const panels = [entire, facingLike(entire, without)].map((each) =>
    ordinationPanel(result, groups, each),
  );
  const beside = width > 560;
  const side = (beside ? (width - 20) / 2 : width) - 76;
  const titles = [
    ["With", taxon.r2],
    ["Without", taxon.r2_without],
  ];
  const domains = sharedDomains(panels);
  const { params, ...legend } = groupLegend(groups, width - 80);
  const plots = panels.map((panel, at) => ({
    layer: ordinationLayers(panel, domains, legend),
    title: {
      text: wrapped(`${titles[at][0]} ${taxon.label}`, 0.8 * side),
      subtitle: `${result.distanceNames.get(without.metric)}; R² = ${number(titles[at][1])}`,
    },
    width: side,
    height: Math.min(0.85 * side, 280),
  }));
  const emptied = result.used.length - panels[1].points.length;
  const caption = [
    ...ordinationCaption(result, without.metric, groups),
    result.ordinations.size > 1 && "R² is the largest over the metrics.",
    emptied &&
      `Samples with nothing else (${whole(emptied)}) are not in the second plot, or in either R².`,
  ];
  const spec = { [beside ? "hconcat" : "vconcat"]: plots, spacing: 20, params };
  return { spec, caption };
}

// An axis has no direction of its own, so turn each to agree with the whole community's.
function facingLike(model, ordination) {
  const axes = ordination.axes.map((axis, at) => {
    const agreement = sum(axis.map((value, sample) => value * model.axes[at][sample]));
    return axis.map((value) => (value === null || agreement >= 0 ? value : -value));
  });
  return { ...ordination, axes };
}

function ordinationPanel(result, groups, { axes: [xs, ys], explained }) {
  const points = result.used
    .map(({ id }, at) => ({
      x: xs[at],
      y: ys[at],
      group: groups.of[at],
      tip: `${id}\n${groups.names[groups.of[at]]}`,
    }))
    .filter((point) => point.x !== null);
  const [centroids, regions] = [[], []];
  for (const [group, name] of groups.names.entries()) {
    const members = points.filter((point) => point.group === group);
    if (!members.length) continue;
    centroids.push({
      ...centroidOf(members),
      group,
      tip: `Centroid of ${name}\nn = ${whole(members.length)}`,
    });
    const colour = coloursOf(groups)[group % coloursOf(groups).length];
    regions.push(...regionOf(members).map((point, step) => ({ ...point, group, colour, step })));
  }
  return { points, centroids, regions, explained };
}

function sharedDomains(panels) {
  const all = panels.flatMap((panel) => [...panel.points, ...panel.regions]);
  return ["x", "y"].map((axis) => {
    const [least, most] = vega.extent(all.map((point) => point[axis]));
    const margin = 0.05 * (most - least || 1);
    return [least - margin, most + margin];
  });
}

function ordinationLayers({ points, centroids, regions, explained }, domains, { color, shape }) {
  const [x, y] = ["x", "y"].map((field, at) =>
    quantity(field, {
      scale: { domain: domains[at], nice: false, zero: false },
      axis: { title: `PCo ${at + 1} (${percent(explained[at])})`, format: "~r" },
    }),
  );
  const outline = { x, y, order: quantity("step"), detail: { field: "group" } };
  const stroke = literal("colour", "nominal");
  return [
    layer(
      regions,
      { type: "line", strokeWidth: 1.3, fillOpacity: 0.07 },
      { ...outline, stroke, fill: stroke },
    ),
    // Small groups go on top, and rare ones get larger dots, so that a crowd does not hide them.
    ...[...Map.groupBy(points, (point) => point.group).values()]
      .sort((a, b) => b.length - a.length)
      .map((members) =>
        layer(members, dots(isRare(members, points) ? members.length : points.length), {
          x,
          y,
          color,
          shape,
        }),
      ),
    layer(
      centroids,
      {
        type: "point",
        filled: true,
        size: 190,
        opacity: 1,
        fillOpacity: 0.35,
        stroke: INK,
        strokeWidth: 1.5,
      },
      { x, y, color, shape },
    ),
  ];
}

function isRare(members, points) {
  return members.length < points.length / 10;
}

function ordinationCaption(result, metric, groups) {
  return [
    `Principal coordinates of ${result.distanceNames.get(metric)} distances, not adjusted for covariates.`,
    "Large symbols are centroids, and each ellipse holds 95% of a normal distribution fitted to its group.",
    groups.note,
    result.parameters.cluster && "Each point is a sample, not a cluster.",
  ];
}
