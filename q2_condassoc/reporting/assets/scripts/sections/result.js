// One result's section: its plots and its table, linked through the chosen taxon.

import {
  distinctPValues,
  histogramChart,
  quantileChart,
  residualChart,
} from "../charts/diagnostics.js";
import { FEW_TAXA } from "../charts/effect_axis.js";
import { FOREST_SIZES, forestChart } from "../charts/forest.js";
import { ordinationChart } from "../charts/ordination.js";
import { hasTree, treeChart } from "../charts/tree.js";
import { volcanoChart } from "../charts/volcano.js";
import { isTested } from "../data.js";
import { linesOf } from "../download.js";
import { effectOf } from "../effect.js";
import { capitalised } from "../format.js";
import { groupings } from "../statistics/groups.js";
import { slot } from "../widgets/dom.js";
import { Figure, figureWithChoices } from "../widgets/figure.js";
import { Table } from "../widgets/table.js";
import {
  columnNotes,
  pairFilters,
  rankFilters,
  resultColumns,
  rivalSearch,
  searchableText,
  verdictFilter,
} from "./columns.js";
import { diversityFigure } from "./diversity.js";
import { addDownloads } from "./downloads.js";
import { TaxonPanel } from "./taxon.js";

export function fillResult(section, result) {
  const file = (name) => `${result.title.toLowerCase()}-${name}`;
  addDownloads(section, result, file);
  if (result.diversity.length)
    slot(section, "diversity")?.append(diversityFigure(result, file).element);
  if (result.taxa.length) fillTaxa(section, result, file);
  else if (result.ordinations.size)
    slot(section, "overview").append(ordinationFigure(result, file).element);
}

function fillTaxa(section, result, file) {
  const shown = ["label", "direction_in_words"];
  if (result.ownColumns.includes("rivals")) shown.push("rival_labels");
  const table = new Table({
    noun: "taxa",
    rows: result.taxa,
    sameness: (taxon) => taxon.hypothesis,
    columns: resultColumns(result),
    notes: columnNotes(result),
    filters: [...rankFilters(result.ranks), verdictFilter(result.taxa), ...pairFilters(result)],
    textOf: searchableText,
    aside: rivalSearch((taxon) => [taxon]),
    printed: { test: (taxon) => taxon.detected, what: "every discovery" },
    file: file("taxa"),
    downloads: partDownloads(result, file),
    lines: (rows) => linesOf(rows, ["id", ...result.ownColumns, ...shown]),
    onPick: (id) => panel.pick(id),
    onFilter: () => {
      for (const figure of figures) figure.redraw();
      panel.follow();
    },
  });
  const figures = overviewFigures(result, table.selection, file, (id) => panel.pick(id));
  const panel = new TaxonPanel(slot(section, "taxon"), table, [result], figures);
  const elements = (all) => all.map((figure) => figure.element);
  slot(section, "overview").append(...elements(figures));
  slot(section, "table").append(table.element);
  slot(section, "diagnostics").append(...elements(diagnosticFigures(result, file)));
  panel.follow();
}

// The rows of `by_stratum` and `contrasts` for the taxa that the table lists.
function partDownloads(result, file) {
  const parts = [
    ["by_stratum", "By stratum", result.byStratum],
    ["contrasts", "Contrasts", result.contrasts],
  ];
  return parts
    .filter(([, , byTaxon]) => byTaxon.size)
    .map(([name, text, byTaxon]) => {
      const rowsOf = ({ id, label }) => (byTaxon.get(id) ?? []).map((row) => ({ ...row, label }));
      const lines = (taxa) => linesOf(taxa.flatMap(rowsOf), [...result.columns(name), "label"]);
      return { text: `${text} (TSV)`, file: file(`taxa-${name}`), lines };
    });
}

function ordinationFigure(result, file) {
  return figureWithChoices({
    title: "Ordination",
    file: file("ordination"),
    choosers: {
      Distance: [...result.ordinations.keys()].map((key) => [key, result.distanceNames.get(key)]),
      "Colour by": groupings(result),
    },
    chart: (metric, groups, width) => ordinationChart(result, metric, groups, width),
  });
}

function overviewFigures(result, selection, file, onPick) {
  const discoveries = selection.listed.filter((taxon) => taxon.detected).length;
  const sizes = FOREST_SIZES.filter((_, at) => !at || discoveries > FOREST_SIZES[at - 1]);
  const forest = figureWithChoices({
    title: `${effectOf(result).name} of the top taxa`,
    file: file("top-taxa"),
    choosers: { "Taxa to draw": sizes.map((size) => [size, `Up to ${size}`]) },
    chart: (most, width) => forestChart(result, selection, most, width),
    onPick,
  });
  if (result.taxa.filter(isTested).length < 2) return [forest];
  const tree = {
    title: `${effectOf(result).name} across the taxonomy`,
    file: file("tree"),
    chart: (width) => treeChart(result, width),
  };
  const volcano = {
    title: "Effect against significance",
    file: file("volcano"),
    chart: (width) => volcanoChart(result, selection, width),
  };
  return [
    forest,
    new Figure({ ...(result.ofTaxa.tree && hasTree(result) ? tree : volcano), onPick }),
  ];
}

function diagnosticFigures(result, file) {
  const figures = [];
  const { residuals } = result.ofTaxa;
  if (residuals.length) {
    figures.push(
      figureWithChoices({
        title: "Residuals",
        file: file("residuals"),
        choosers: { Residual: residuals.map((residual) => [residual, capitalised(residual)]) },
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
