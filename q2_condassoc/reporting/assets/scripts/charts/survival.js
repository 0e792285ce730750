// Kaplan-Meier curves for two groups, with bands, censoring marks and numbers at risk.

function survivalChart(result, taxon, split, width) {
  const height = Math.min(0.62 * width, 250);
  const end = vega.extent(result.used.map((sample) => sample.time))[1] || 1;
  const ticks = vega
    .scale("linear")()
    .domain([0, end])
    .ticks(Math.max(Math.floor(width / 70), 3));
  const groups = split.names.map((name, group) => {
    const subjects = result.used.filter((_, at) => split.of[at] === group);
    const label = `${name} (n = ${whole(subjects.length)})`;
    const steps = kaplanMeier(subjects).map((step, order) => ({ ...step, group, order }));
    return {
      name,
      label,
      steps,
      atRisk: ticks.map((time) => ({ time, count: numberAtRisk(subjects, time) })),
    };
  });
  const steps = groups.flatMap((group) => group.steps);

  const axis = {
    title: wrapped(result.parameters.time, width - 100),
    values: ticks,
    tickCount: ticks.length,
    grid: false,
  };
  const x = quantity("time", { scale: { domain: [0, end], nice: false }, axis });
  const y = quantity("survival", {
    scale: { domain: [0, 1] },
    axis: { title: "Event-free", format: "%" },
  });
  const names = groups.map(({ label }) => label);
  const { color, params } = byGroup(names, width - 80, { title: taxon.label });
  const table = groups.flatMap(({ name, atRisk }, row) => {
    const mark = { type: "text", y: height + 72 + 16 * row, color: COLOURS[row] };
    return [
      layer([{}], { ...mark, x: -22, align: "right", text: name }, {}),
      layer(atRisk, mark, { x, text: { field: "count" } }),
    ];
  });
  const layers = [
    layer(
      steps,
      { type: "area", interpolate: "step-after", opacity: 0.14 },
      { x, y: { ...y, field: "low" }, y2: { field: "high" }, color },
    ),
    layer(
      steps,
      { type: "line", interpolate: "step-after", strokeWidth: 2 },
      { x, y, color, order: quantity("order") },
    ),
    layer(
      steps.filter((step) => step.censored),
      { type: "point", shape: "M0,-1V1", size: 80, strokeWidth: 1.2, opacity: 1 },
      { x, y, color },
    ),
    layer(
      [{}],
      { type: "text", x: -22, y: height + 56, align: "right", fontWeight: "bold", text: "At risk" },
      {},
    ),
    ...table,
  ];
  const groupsAre = split.cut
    ? `High is above the median relative abundance, ${percent(split.cut)}.`
    : "Present means any reads at all.";
  const caption = `${groupsAre} Bands are pointwise 95% intervals, and ticks mark censoring. The curves are not adjusted for covariates, and the tests do not use these groups.`;
  return { spec: fitted(width, height, layers, params), caption };
}
