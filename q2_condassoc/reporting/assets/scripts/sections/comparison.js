// Several results side by side: a row per taxon, and a column per test.

import { isTested, ranksOf } from "../data.js";
import { effectOf, likeEffectOf } from "../effect.js";
import { pValue, whole } from "../format.js";
import { scaleOf } from "../verdicts.js";
import { el, slot } from "../widgets/dom.js";
import { insteadOfColumn, needing, Table, textColumn } from "../widgets/table.js";
import { nameColumns, rankFilters, rivalSearch, searchableText, verdictMark } from "./columns.js";
import { plainDirection, TaxonPanel } from "./taxon.js";

// `order` has a pair for each row: its ID, and that of the row that it is listed as.
export function fillComparison(section, results, order) {
  const rows = order.map(([id, listedAs]) => comparedRow(results, id, listedAs));
  const sameness = (row) => row.listedAs;
  const direction = textColumn("Direction", "direction");
  const table = new Table({
    noun: "taxa",
    rows,
    sameness,
    columns: [
      ...nameColumns(rows, sameness, (row) => insteadOfColumn("medium", row.direction)),
      ...(rows.some((row) => row.direction) ? [needing("medium", direction)] : []),
      ...results.map(verdictColumn),
    ],
    filters: [...rankFilters(ranksOf(rows)), agreementFilter(results, rows)],
    textOf: searchableText,
    aside: rivalSearch((row) => row.found.filter(Boolean)),
    printed: { test: (row) => row.detectedBy.length > 0, what: "every discovery" },
    file: "side-by-side",
    lines: (shown) => comparedLines(results, shown),
    onPick: (id) => panel.pick(id),
    onFilter: () => panel.follow(),
  });
  const panel = new TaxonPanel(slot(section, "taxon"), table, results);
  slot(section, "table").append(table.element);
  panel.follow();
}

function comparedRow(results, id, listedAs) {
  const found = results.map((result) => result.byId.get(id));
  const { name, label, rank, lineage, depth } = found.find(Boolean);
  const detectedBy = results.filter((_, at) => found[at]?.detected).map((result) => result.title);
  const direction = plainDirection(found);
  return { id, listedAs, name, label, rank, lineage, depth, found, detectedBy, direction };
}

function verdictColumn(result, at) {
  const effect = effectOf(result);
  const cell = ({ direction, found: { [at]: taxon } }) => {
    if (!taxon || !isTested(taxon))
      return verdictMark(taxon, taxon?.status ?? "not part of this run");
    const shown = likeEffectOf(result, taxon) ?? effect;
    const scale = shown === effect ? "" : `, ${shown.step ?? scaleOf(result, taxon)}`;
    const own = taxon.direction_in_words !== direction && taxon.direction_in_words;
    const size = el("small", { title: shown.text(taxon) }, `(${shown.estimate(taxon)}${scale})`);
    return el(
      "span",
      {},
      verdictMark(taxon, `q ${pValue(taxon.q)}`),
      " ",
      size,
      own && el("span", { className: "stacked" }, el("small", {}, own)),
    );
  };
  return {
    title: result.title,
    subtitle: `${result.ofTaxa.verdict} (${[effect.name, effect.step].filter(Boolean).join(", ")})`,
    key: (row) => row.found[at]?.q ?? NaN,
    cell,
  };
}

function agreementFilter(results, rows) {
  const isAnyTested = (row) => row.found.some((taxon) => taxon && isTested(taxon));
  const sets = new Set(rows.map((row) => row.detectedBy.join(" and ")).filter(Boolean));
  const all = results.map((result) => result.title).join(" and ");
  const choices = [
    [(row) => row.detectedBy.length > 0, "Detected by any test"],
    ...results.map(({ title }) => [
      (row) => row.detectedBy.includes(title),
      `Detected by ${title}`,
    ]),
    ...[...sets].map((set) => [
      (row) => row.detectedBy.join(" and ") === set,
      `Detected by ${set === all ? "all" : `${set} only`}`,
    ]),
    [(row) => !row.detectedBy.length && isAnyTested(row), "Tested, and detected by none"],
    [(row) => !isAnyTested(row), "Not tested"],
  ];
  const counted = choices.map(([test, text]) => {
    const count = new Set(rows.filter(test).map((row) => row.listedAs)).size;
    return [test, `${text} (${whole(count)})`];
  });
  return { label: "Verdict", choices: [[() => true, "All taxa"], ...counted] };
}

function comparedLines(results, rows) {
  const shared = ["id", "name", "rank", "lineage", "label", "direction"];
  const fields = results.flatMap((result, at) => {
    const prefix = result.title.toLowerCase().replaceAll(" ", "");
    const effects = [result.ofTaxa.effect, ...Object.values(result.ofTaxa.scale_effects)];
    const sizes = new Set(effects.flatMap(({ column, interval }) => [column, ...interval]));
    const scale = result.ownColumns.includes("scale") ? ["scale"] : [];
    return [...sizes, ...scale, "direction_in_words", "p", "q", "detected"].map((field) => ({
      at,
      field,
      name: `${prefix}_${field}`,
    }));
  });
  const line = (row) => [
    ...shared.map((field) => row[field]),
    ...fields.map(({ at, field }) => row.found[at]?.[field]),
  ];
  return [[...shared, ...fields.map(({ name }) => name)], ...rows.map(line)];
}
