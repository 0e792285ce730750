// What a result's effect size is: its name, its columns and its axis.

const FURTHEST_HAZARD_RATIO = 20; // a plot's axis stops here, and at its reciprocal

function effectOf(result) {
  if (result.test === "cat") {
    const axis = "ΔR²: the drop in R² without the taxon";
    return effect({
      name: "ΔR²",
      axis,
      field: "delta_r2",
      interval: ["ci_low", "ci_high"],
      digits: 2,
    });
  }
  if (result.test === "ldm" && result.survival) {
    const interval = ["hazard_ratio_low", "hazard_ratio_high"];
    const axis = "Hazard ratio per SD";
    return effect({
      name: "Hazard ratio",
      axis,
      field: "hazard_ratio",
      interval,
      log: true,
      digits: 3,
    });
  }
  const { levels } = result.details;
  const name = levels.length > 2 ? "Multiple correlation" : "Partial correlation";
  const target = result.survival
    ? "hazard"
    : [result.parameters.outcome, ...(levels.length === 2 ? [levels[1]] : [])].join(" = ");
  return effect({ name, axis: `${name} with ${target}`, field: "effect", digits: 2 });
}

function effect({ field, interval, digits, log = false, ...names }) {
  const estimate = (taxon) => number(taxon[field], digits);
  const range = (taxon) => interval.map((end) => number(taxon[end], digits)).join(" to ");
  const hasRange = (taxon) => interval && !Number.isNaN(taxon[field]);
  const furthest = FURTHEST_HAZARD_RATIO;
  return {
    ...names,
    field,
    interval,
    log,
    estimate,
    range: (taxon) => (hasRange(taxon) ? range(taxon) : "–"),
    text: (taxon) => estimate(taxon) + (hasRange(taxon) ? ` (${range(taxon)})` : ""),
    none: log ? 1 : 0,
    onAxis: (value) => (log ? Math.min(Math.max(value, 1 / furthest), furthest) : value),
  };
}
