// Principal coordinates, with each group's centroid and 95% region.

function ordinationChart(result, metric, width) {
  const panel = ordinationPanel(result, result.ordinations.get(metric));
  const { params, ...legend } = byGroup(panel.groups.names, width - 80, {
    title: panel.groups.title,
  });
  const layers = ordinationLayers(panel, sharedDomains([panel]), legend);
  const spec = fitted(width, Math.min(0.75 * width, 340), layers, params);
  return { spec, caption: ordinationCaption(result, metric) };
}

// The CAT paper's first figure: with the taxon and without it, on the same axes.
function ordinationPairChart(result, taxon, width) {
  const without = storedPlot(result.ordinationsWithout, taxon);
  const entire = result.ordinations.get(without.metric);
  const panels = [entire, facingLike(entire, without)].map((each) => ordinationPanel(result, each));
  const beside = width > 560;
  const side = (beside ? (width - 20) / 2 : width) - 76;
  const titles = [
    ["With", taxon.r2],
    ["Without", taxon.r2_without],
  ];
  const domains = sharedDomains(panels);
  const { names, title } = panels[0].groups;
  const { params, ...legend } = byGroup(names, width - 80, { title, orient: "bottom" });
  const plots = panels.map((panel, at) => ({
    layer: ordinationLayers(panel, domains, legend),
    title: {
      text: wrapped(`${titles[at][0]} ${taxon.label}`, 0.8 * side),
      subtitle: `R² = ${number(titles[at][1])}`,
    },
    width: side,
    height: Math.min(0.85 * side, 280),
  }));
  const emptied = result.used.length - panels[1].points.length;
  const caption = [
    ordinationCaption(result, without.metric),
    result.ordinations.size > 1 && "R² is the largest over the metrics.",
    emptied &&
      `Samples with nothing else (${whole(emptied)}) are not in the second plot, or in either R².`,
  ];
  const spec = { [beside ? "hconcat" : "vconcat"]: plots, spacing: 20, params };
  return { spec, caption: caption.filter(Boolean).join(" ") };
}

// An axis has no direction of its own, so turn each to agree with the whole community's.
function facingLike(model, ordination) {
  const axes = ordination.axes.map((axis, at) => {
    const agreement = sum(axis.map((value, sample) => value * model.axes[at][sample]));
    return axis.map((value) => (value === null || agreement >= 0 ? value : -value));
  });
  return { ...ordination, axes };
}

function ordinationPanel(result, { axes: [xs, ys], explained }) {
  const groups = outcomeGroups(result);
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
    const colour = COLOURS[group % COLOURS.length];
    regions.push(...regionOf(members).map((point, step) => ({ ...point, group, colour, step })));
  }
  return { groups, points, centroids, regions, explained };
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
    layer(points, dots(points.length), { x, y, color, shape }),
    layer(
      centroids,
      { type: "point", filled: true, size: 190, opacity: 1, stroke: INK, strokeWidth: 1.5 },
      { x, y, color, shape },
    ),
  ];
}

function ordinationCaption(result, metric) {
  return [
    `Principal coordinates of ${result.metricNames.get(metric)} distances, not adjusted for covariates.`,
    "Large symbols are centroids, and each ellipse holds 95% of a normal distribution fitted to its group.",
    result.survival && "The groups are the sign of the Cox model's martingale residual.",
    result.details.outcome_kind === "continuous" && "The outcome is cut in two for this plot only.",
    result.parameters.cluster && "Each point is a sample, not a cluster.",
  ]
    .filter(Boolean)
    .join(" ");
}
