// The LDM's p-values for one taxon, by scale and residual.

function componentTable(result, taxon) {
  if (result.test !== "ldm" || !isTested(taxon)) return [];
  const { scales, residuals } = result.parameters;
  const rows = scales.length > 1 ? [...scales, "omnibus"] : scales;
  const columns = residuals.length > 1 ? [...residuals, "combined"] : [residuals[0] ?? ""];
  const cell = (scale, residual) => {
    const name = residual ? `${scale}_${residual}` : scale;
    const p = taxon[`p_${name}`];
    const shade = [0.05, 0.01, 0.001].filter((level) => p <= level).length;
    const headline = scale === rows.at(-1) && residual === columns.at(-1) ? " headline" : "";
    return el("td", { className: `shade-${shade}${headline}` }, pValue(p));
  };
  const heading = (scope) => (text) => el("th", { scope }, capitalised(text) || "p-value");
  const head = el("thead", {}, el("tr", {}, ...["scale", ...columns].map(heading("col"))));
  const line = (scale) =>
    el(
      "tr",
      {},
      heading("row")(result.scaleNames[scale] ?? scale),
      ...columns.map((residual) => cell(scale, residual)),
    );
  const table = el("table", { className: "grid" }, head, el("tbody", {}, ...rows.map(line)));
  const title = el("header", {}, el("h4", {}, "Where its signal lies"));
  const caption = el(
    "figcaption",
    {},
    "P-values before the correction for many taxa. The boxed one is the taxon's own.",
  );
  return [
    el(
      "figure",
      { className: "panel" },
      title,
      el("div", { className: "scrolls" }, table),
      caption,
    ),
  ];
}
