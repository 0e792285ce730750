// Numbers and taxa as text. The numbers read as they do in words.py.

function number(value, digits = 3) {
  if (Number.isNaN(value)) return "–";
  if (!Number.isFinite(value)) return value > 0 ? "∞" : "−∞";
  if (value === 0) return "0";
  const [mantissa, power] = value.toExponential(digits - 1).split("e");
  const raised = [...String(+power)].map((digit) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[digit] ?? "⁻").join("");
  const plain = power >= -4 && power < 5;
  const text = plain ? value.toFixed(Math.max(digits - 1 - power, 0)) : `${mantissa}×10${raised}`;
  return text.replace("-", "−");
}

function pValue(p) {
  return p >= 0.01 ? p.toFixed(3) : number(p, 2).replace(/([1-9])0$/, "$1");
}

function percent(share) {
  return `${number(100 * share, 2)}%`;
}

function whole(count) {
  return count.toLocaleString("en-US");
}

function capitalised(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

function directionOf(result, taxon) {
  return taxon.higher_in ? `higher in ${taxon.higher_in}` : result.directions[taxon.direction ?? 0];
}

function verdictOf(taxon) {
  if (!isTested(taxon)) return taxon.status;
  const inTaxonomy = isLineage(taxon) || taxon.lineage;
  const verdict = taxon.most_specific && inTaxonomy ? "detected, most specific" : "detected";
  const stillOpen = taxon.status.replace(/^tested/, "");
  return (taxon.detected ? verdict : "not detected") + stillOpen;
}

function taxonTip(result, taxon) {
  const effect = effectOf(result);
  const lines = [`${taxon.label} (${taxon.rank})`];
  if (isTested(taxon)) {
    lines.push(
      `${effect.name} ${effect.text(taxon)}`,
      `p = ${pValue(taxon.p)}, q = ${pValue(taxon.q)}`,
    );
  }
  return [...lines, verdictOf(taxon)].join("\n");
}
