// Several results side by side: a row per taxon, and a column per test.

function fillComparison(section, results) {
  const rows = comparedRows(results);
  const ranks = [...new Set(rows.toSorted(byDepth).map((row) => row.rank))];
  const show = (id) => {
    const { found } = rows.find((row) => row.id === id);
    table.mark(id);
    showTaxon(
      slot(section, "taxon"),
      results.map((result, at) => [result, found[at]]).filter(([, taxon]) => taxon),
    );
  };
  const table = new Table({
    noun: "taxa",
    rows,
    columns: [...nameColumns(ranks), ...results.map(verdictColumn)],
    filters: [...rankFilters(ranks), agreementFilter(results, rows)],
    textOf: searchableText,
    file: "side-by-side",
    lines: (shown) => comparedLines(results, shown),
    onPick: (id) => {
      show(id);
      reveal(slot(section, "taxon"));
    },
  });
  slot(section, "table").append(table.element);
  show(rows[0].id);
}

// Taxa that most tests detect come first, then those that stand highest in the tests' own orders.
function comparedRows(results) {
  const rows = new Map();
  results.forEach((result, at) => {
    for (const [place, taxon] of result.taxa.entries()) {
      const { id, name, label, rank, lineage } = taxon;
      if (!rows.has(id))
        rows.set(id, { id, name, label, rank, lineage, found: [], detectedBy: [], evidence: 0 });
      const row = rows.get(id);
      row.found[at] = taxon;
      if (taxon.detected) row.detectedBy.push(result.title);
      if (isTested(taxon)) row.evidence += Math.log(1 + result.taxa.length / (place + 1));
    }
  });
  const order = (a, b) =>
    b.detectedBy.length - a.detectedBy.length || b.evidence - a.evidence || byDepth(b, a);
  return [...rows.values()].sort(order);
}

function verdictColumn(result, at) {
  const cell = ({ found: { [at]: taxon } }) => {
    if (!taxon || !isTested(taxon))
      return verdictMark(taxon, taxon?.status ?? "not part of this run");
    const about =
      taxon.detected &&
      (directionOf(result, taxon) ||
        `${effectOf(result).name} ${effectOf(result).estimate(taxon)}`);
    return el(
      "span",
      {},
      verdictMark(taxon, `q ${pValue(taxon.q)}`),
      about && el("small", {}, about),
    );
  };
  return {
    title: result.title,
    subtitle: result.verdict,
    key: (row) => row.found[at]?.q ?? NaN,
    cell,
  };
}

// A choice for each set of tests that detects some taxon.
function agreementFilter(results, rows) {
  const pattern = ({ detectedBy }) => {
    if (!detectedBy.length) return "Detected by none";
    return `Detected by ${detectedBy.length === results.length ? "all" : `${detectedBy.join(" and ")} only`}`;
  };
  const counts = new Map();
  for (const text of rows.map(pattern)) counts.set(text, (counts.get(text) ?? 0) + 1);
  const choices = [...counts].map(([text, count]) => [
    (row) => pattern(row) === text,
    `${text} (${whole(count)})`,
  ]);
  return { label: "Verdict", choices: [[() => true, "All taxa"], ...choices] };
}

function comparedLines(results, rows) {
  const shared = ["id", "name", "rank", "lineage"];
  const fields = results.flatMap((result, at) => {
    const prefix = result.title.toLowerCase().replace(" ", "");
    return [effectOf(result).field, "p", "q", "detected"].map((field) => ({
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
