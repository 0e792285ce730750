// What the page says of a taxon.

import { isLineage, isTested } from "./data.js";
import { effectOf } from "./effect.js";
import { pValue, wholePercent } from "./format.js";

const SIGNIFICANT = 0.05;

export function verdictOf(taxon) {
  return verdictParts(taxon).join("; ");
}

// The verdict, and then what qualifies it.
export function verdictParts(taxon) {
  if (!isTested(taxon)) return [taxon.status];
  const inTaxonomy = isLineage(taxon) || taxon.lineage;
  const aside = taxon.status
    .replace(/^tested(; )?/, "")
    .replace(/^still open at/, "p is rough, even after");
  return [
    taxon.detected ? "detected" : "not detected",
    taxon.specific && inTaxonomy && "most specific",
    aside,
  ].filter(Boolean);
}

// The scale on which a discovery was found.
export function scaleOf(result, taxon) {
  return taxon.detected ? (result.ofTaxa.scales[taxon.scale] ?? taxon.scale) : "";
}

// Whether the strata agree on its effect.
export function heterogeneityOf(result, { heterogeneity_p: p, i_squared: share }) {
  if (!(p >= 0)) return "";
  const claim =
    p <= SIGNIFICANT ? "Its effect seems to differ" : "No clear evidence that its effect differs";
  return `${claim} with ${result.parameters.strata} (I²\u00a0=\u00a0${wholePercent(share)}, p\u00a0=\u00a0${pValue(p)}).`;
}

export function withRank(taxon) {
  const saysIt = taxon.rank === "feature" || taxon.label.endsWith(` ${taxon.rank}`);
  if (saysIt) return taxon.label;
  const namesParent = / \(in .*\)$/.test(taxon.label);
  return namesParent
    ? `${taxon.label.slice(0, -1)}; ${taxon.rank})`
    : `${taxon.label} (${taxon.rank})`;
}

function taxonTip(result, taxon) {
  const numbers = isTested(taxon) && [
    effectOf(result).text(taxon),
    taxon.direction_in_words,
    `p = ${pValue(taxon.p)}, q = ${pValue(taxon.q)}`,
  ];
  return [withRank(taxon), numbers, verdictOf(taxon)].flat().filter(Boolean).join("\n");
}

// What a chart's datum needs to be pointed at, clicked and marked as the chosen taxon.
export function pointOf(result, taxon) {
  return { taxon: taxon.id, hypothesis: taxon.hypothesis, tip: taxonTip(result, taxon) };
}
