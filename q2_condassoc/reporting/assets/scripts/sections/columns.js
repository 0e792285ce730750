// The columns and filters of the tables of taxa.

import { isLineage, isTested, ranksOf } from "../data.js";
import { effectOf, likeEffectOf } from "../effect.js";
import { capitalised, number, percent, pValue, whole, wholePercent } from "../format.js";
import { scaleOf, verdictOf, verdictParts, withRank } from "../verdicts.js";
import { el } from "../widgets/dom.js";
import { insteadOfColumn, needing, numberColumn, textColumn } from "../widgets/table.js";

// `sameness(row)` is equal for rows with the same reads.
export function nameColumns(rows, sameness, below = () => "") {
  const ranks = ranksOf(rows);
  const copies = Map.groupBy(rows, sameness);
  const name = (taxon) => {
    const others = copies.get(sameness(taxon)).filter((other) => other !== taxon);
    const title = `The same reads: ${others.map(withRank).join(", ")}`;
    return el(
      "span",
      { className: "taxon", title: fullName(taxon) },
      taxon.label,
      others.length > 0 && el("small", { title }, ` +${others.length}`),
      ranks.length > 1 && insteadOfColumn("wide", taxon.rank),
      below(taxon),
    );
  };
  const rank = { ...textColumn("Rank", "rank"), key: (taxon) => ranks.indexOf(taxon.rank) };
  const hint = "A number after a name counts other taxa with the same reads";
  return [
    { ...textColumn("Taxon", "label"), cell: name, hint },
    ...(ranks.length > 1 ? [needing("wide", rank)] : []),
  ];
}

export function fullName(taxon) {
  return isLineage(taxon) ? taxon.id : [taxon.lineage, taxon.id].filter(Boolean).join("; ");
}

export function searchableText(taxon) {
  return `${taxon.label}\n${fullName(taxon)}`;
}

// A rival is often no row itself, so a search for it finds the taxa that were adjusted for it.
export function rivalSearch(taxaOf) {
  const textOf = (row) =>
    taxaOf(row)
      .map((taxon) => `${taxon.rivals}\n${taxon.rival_labels}`)
      .join("\n");
  return { textOf, words: "adjusted for" };
}

export function rankFilters(ranks) {
  const choices = ranks.map((rank) => [(taxon) => taxon.rank === rank, capitalised(rank)]);
  return ranks.length > 1
    ? [{ label: "Rank", choices: [[() => true, "All ranks"], ...choices] }]
    : [];
}

export function verdictFilter(taxa) {
  const choices = [
    [() => true, "All taxa"],
    [(taxon) => taxon.detected, "Detected"],
    taxa.some((taxon) => taxon.specific) && [(taxon) => taxon.specific, "Most specific"],
    [isTested, "Tested"],
    [(taxon) => !isTested(taxon), "Not tested"],
  ];
  return { label: "Verdict", choices: choices.filter(Boolean) };
}

// The taxa that differ between the two groups of a pair.
export function pairFilters(result) {
  const tested = [...result.contrasts.values()].flat().filter((row) => row.q >= 0);
  const pairs = [...Map.groupBy(tested, (row) => row.contrast)].map(([pair, rows]) => {
    const found = new Set(rows.filter((row) => row.q <= result.parameters.fdr).map(({ id }) => id));
    return [(taxon) => found.has(taxon.id), `Differs: ${pair}`];
  });
  return pairs.length > 1
    ? [{ label: "Pair", choices: [[() => true, "All pairs"], ...pairs] }]
    : [];
}

function hasTwoGroups({ details: { levels }, ownColumns }) {
  return levels.length === 2 && ownColumns.includes(`prevalence_${levels[0]}`);
}

// What the headings have no room for.
export function columnNotes(result) {
  const { name, step } = effectOf(result);
  const groups = `“Seen in” and “Mean” are for ${result.details.levels.join(" | ")}.`;
  return [
    step && `${name}: ${step}. `,
    hasTwoGroups(result) && el("span", { className: "needs-wide" }, groups),
  ].filter(Boolean);
}

// With two groups, a column gives each group's value, and sorts by that of all samples.
function inEachGroup(result, column, field, format) {
  if (!hasTwoGroups(result)) return column;
  const fields = result.details.levels.map((level) => `${field}_${level}`);
  const cell = (taxon) =>
    el(
      "span",
      { className: "by-group" },
      fields.map((each) => format(taxon[each])).join("\u00a0| "),
    );
  return { ...column, cell };
}

function heterogeneityColumn(result) {
  const hint = `How much its effect differs with ${result.parameters.strata}, and the p-value of that`;
  const cell = ({ i_squared: share, heterogeneity_p: p }) =>
    el(
      "span",
      { className: "stacked" },
      wholePercent(share),
      p >= 0 && el("small", {}, `p\u00a0${pValue(p)}`),
    );
  return { ...numberColumn("I²", "i_squared", wholePercent, hint), cell };
}

export function resultColumns(result) {
  const effect = effectOf(result);
  const seen = numberColumn("Seen in", "prevalence", whole, "The number of samples that hold it");
  const mean = numberColumn("Mean", "mean_abundance", percent, "Mean relative abundance");
  const estimate = (taxon) => {
    const range = effect.interval && isTested(taxon) && effect.range(taxon);
    return el("span", {}, effect.estimate(taxon), insteadOfColumn("medium", range));
  };
  const interval = effect.interval && numberColumn("95% interval", effect.interval[0]);
  const q = numberColumn("q", "q", pValue, "The smallest false discovery rate that detects it");
  return [
    ...nameColumns(result.taxa, (taxon) => taxon.hypothesis),
    needing("wide", inEachGroup(result, seen, "prevalence", whole)),
    needing("wide", inEachGroup(result, mean, "mean_abundance", percent)),
    { ...numberColumn(effect.name, effect.field, number, effect.axis), cell: estimate },
    interval && needing("medium", { ...interval, cell: effect.range }),
    result.byStratum.size && needing("wide", heterogeneityColumn(result)),
    result.taxa.some((taxon) => scaleOf(result, taxon)) && needing("medium", scaleColumn(result)),
    result.taxa.some((taxon) => taxon.direction_in_words) &&
      textColumn("Direction", "direction_in_words"),
    needing("medium", numberColumn("p", "p", pValue)),
    { ...q, cell: qCell },
    needing("medium", {
      title: "Verdict",
      key: verdictOf,
      cell: verdictCell,
    }),
  ].filter(Boolean);
}

function scaleColumn(result) {
  const cell = (taxon) => {
    const effect = likeEffectOf(result, taxon);
    const range = effect?.interval ? ` (${effect.range(taxon)})` : "";
    const size = effect && el("small", { title: effect.name }, effect.estimate(taxon) + range);
    return el("span", { className: "stacked scale" }, scaleOf(result, taxon), size);
  };
  const hint = "The scale with the smallest p-value, and the effect on that scale";
  return { title: "Found on", hint, key: (taxon) => scaleOf(result, taxon), cell };
}

function verdictCell(taxon) {
  const [verdict, ...asides] = verdictParts(taxon);
  const small = asides.map((aside) => el("small", {}, aside));
  return el("span", { className: "stacked" }, verdictMark(taxon, verdict), ...small);
}

function qCell(taxon) {
  const verdict = isTested(taxon) ? taxon.detected && "✓\u00a0detected" : "not tested";
  return el("span", {}, pValue(taxon.q), insteadOfColumn("medium", verdict));
}

export function verdictMark(taxon, text) {
  const kind = taxon?.detected ? "detected" : taxon && isTested(taxon) ? "undetected" : "untested";
  return el("span", { className: `verdict ${kind}` }, text);
}
