// The columns and filters of the tables of taxa.

function nameColumns(ranks) {
  const name = (taxon) => {
    const rank = ranks.length > 1 && el("small", {}, taxon.rank); // for when its column is hidden
    return el("span", { className: "taxon", title: fullName(taxon) }, taxon.label, rank);
  };
  const rank = { ...textColumn("Rank", "rank"), key: (taxon) => ranks.indexOf(taxon.rank) };
  return [
    { ...textColumn("Taxon", "label"), cell: name },
    ...(ranks.length > 1 ? [minor(rank)] : []),
  ];
}

function fullName(taxon) {
  return isLineage(taxon) ? taxon.id : [taxon.lineage, taxon.id].filter(Boolean).join("; ");
}

function searchableText(taxon) {
  return `${taxon.label}\n${fullName(taxon)}`;
}

function rankFilters(ranks) {
  const choices = ranks.map((rank) => [(taxon) => taxon.rank === rank, capitalised(rank)]);
  return ranks.length > 1
    ? [{ label: "Rank", choices: [[() => true, "All ranks"], ...choices] }]
    : [];
}

function verdictFilter() {
  const choices = [
    [() => true, "All taxa"],
    [(taxon) => taxon.detected, "Detected"],
    [(taxon) => taxon.most_specific, "Most specific"],
    [isTested, "Tested"],
    [(taxon) => !isTested(taxon), "Not tested"],
  ];
  return { label: "Verdict", choices };
}

function resultColumns(result) {
  const effect = effectOf(result);
  const direction = (taxon) => directionOf(result, taxon);
  return [
    ...nameColumns(result.ranks),
    minor(numberColumn("Seen in", "prevalence", whole, "The number of samples that hold it")),
    minor(numberColumn("Mean", "mean_abundance", percent, "Mean relative abundance")),
    minor({
      ...numberColumn(effect.name, effect.field, number, effect.axis),
      cell: effect.estimate,
    }),
    effect.interval &&
      minor({ ...numberColumn("95% interval", effect.interval[0]), cell: effect.range }),
    !effect.interval &&
      result.taxa.some(direction) &&
      minor({ title: "Direction", key: direction, cell: direction }),
    minor(numberColumn("p", "p", pValue)),
    numberColumn("q", "q", pValue, "The smallest false discovery rate at which it is detected"),
    { title: "Verdict", key: verdictOf, cell: (taxon) => verdictMark(taxon, verdictOf(taxon)) },
  ].filter(Boolean);
}

function verdictMark(taxon, text) {
  const kind = taxon?.detected ? "detected" : taxon && isTested(taxon) ? "undetected" : "untested";
  return el("span", { className: `verdict ${kind}` }, text);
}
