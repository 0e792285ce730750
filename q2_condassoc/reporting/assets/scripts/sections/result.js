// One result's section: its plots and its table, linked through the chosen taxon.

function fillResult(section, result) {
  const file = (name) => `${result.title.toLowerCase()}-${name}`;
  const lines = () => linesOf(result.community, result.columns("community"));
  slot(section, "community-download")?.append(tsvButton(file("tests"), lines));
  if (result.test === "community")
    return slot(section, "overview").append(communityFigure(result, file).element);

  const show = (id) => {
    table.mark(id);
    figures.forEach((figure) => figure.mark(id));
    showTaxon(slot(section, "taxon"), [[result, result.taxa.find((taxon) => taxon.id === id)]]);
  };
  const onPick = (id) => {
    show(id);
    reveal(slot(section, "taxon"));
  };
  const table = new Table({
    noun: "taxa",
    rows: result.taxa,
    columns: resultColumns(result),
    filters: [...rankFilters(result.ranks), verdictFilter()],
    textOf: searchableText,
    file: file("taxa"),
    lines: (rows) => linesOf(rows, result.columns("taxa")),
    onPick,
    onFilter: () => figures.forEach((figure) => figure.redraw()),
  });
  const figures = overviewFigures(result, table, file).map(
    (options) => new Figure({ ...options, onPick }),
  );
  slot(section, "overview").append(...figures.map((figure) => figure.element));
  slot(section, "table").append(table.element);
  slot(section, "diagnostics").append(
    ...diagnosticFigures(result, file).map((figure) => figure.element),
  );
  show(result.taxa[0].id);
}

function communityFigure(result, file) {
  return figureWithChoice({
    title: "Ordination",
    file: file("ordination"),
    label: "Distance",
    choices: [...result.metricNames],
    chart: (metric, width) => ordinationChart(result, metric, width),
  });
}

function overviewFigures(result, table, file) {
  const forest = {
    title: `${effectOf(result).name} of the top taxa`,
    file: file("top-taxa"),
    chart: (width) => forestChart(result, table.matching, width),
  };
  if (result.taxa.filter(isTested).length < 2) return [forest];
  if (result.test === "cat" && hasTree(result)) {
    return [
      forest,
      {
        title: "ΔR² across the taxonomy",
        file: file("tree"),
        chart: (width) => treeChart(result, width),
      },
    ];
  }
  const chart = (width) => volcanoChart(result, table.matching, width);
  return [forest, { title: "Effect against significance", file: file("volcano"), chart }];
}

function diagnosticFigures(result, file) {
  const figures = [];
  if (result.survival && result.test === "ldm") {
    figures.push(
      figureWithChoice({
        title: "Residuals",
        file: file("residuals"),
        label: "Residual",
        choices: result.parameters.residuals.map((residual) => [residual, capitalised(residual)]),
        chart: (residual, width) => residualChart(result, residual, width),
      }),
    );
  }
  if (distinctPValues(result).length >= FEW_TAXA) {
    figures.push(
      new Figure({
        title: "The taxa's p-values",
        file: file("p-values"),
        chart: (width) => histogramChart(result, width),
      }),
      new Figure({
        title: "P-values against chance",
        file: file("qq"),
        chart: (width) => quantileChart(result, width),
      }),
    );
  }
  return figures;
}
