// The chosen taxon: who it is, what each test says, and its plots.

// `findings` are pairs of a result and that result's row for the taxon.
function showTaxon(holder, findings) {
  const [{ used }, taxon] = findings[0];
  const seen = `${taxon.rank}, seen in ${whole(taxon.prevalence)} of ${whole(used.length)} samples`;
  const heading = el("h3", {}, taxon.label, " ", el("small", {}, seen));
  const lineage =
    fullName(taxon) !== taxon.label && el("p", { className: "muted" }, fullName(taxon));
  const facts = findings.map(([result, row]) =>
    el("p", {}, el("b", {}, `${result.title}: `), taxonFacts(result, row)),
  );
  const leftOut = leaveOutPlots(findings);
  const plots = [...leftOut, ...outcomePlots(findings).slice(0, 2 - leftOut.length)];
  if (findings.length === 1) plots.push(...componentTable(...findings[0]));
  const panels = el("div", { className: "panels" }, ...plots);
  holder.replaceChildren(
    el("article", { className: "chosen-taxon" }, heading, lineage, ...facts, panels),
  );
}

// Bring it into view if it is out of sight.
function reveal(holder) {
  if (holder.getBoundingClientRect().top > innerHeight - 160) {
    holder.querySelector("h3").scrollIntoView({ block: "center", behavior: "smooth" });
  }
}

function taxonFacts(result, taxon) {
  if (!isTested(taxon)) return `${capitalised(taxon.status)}.`;
  const effect = effectOf(result);
  const size = [`${effect.name} ${effect.text(taxon)}`, directionOf(result, taxon)];
  const twin = taxon.same_as && result.taxa.find((other) => other.id === taxon.same_as);
  return [
    `${capitalised(verdictOf(taxon))} (p = ${pValue(taxon.p)}, q = ${pValue(taxon.q)}).`,
    !Number.isNaN(taxon[effect.field]) && `${size.filter(Boolean).join("; ")}.`,
    taxon.scale && `Strongest on the ${taxon.scale} scale.`,
    taxon.rivals && `Adjusted one by one for ${taxon.rivals}.`,
    twin && `It has the same reads as ${twin.label} (${twin.rank}), so the two are one test.`,
  ]
    .filter(Boolean)
    .join(" ");
}

function leaveOutPlots(findings) {
  const found = findings.find(([result, taxon]) => result.test === "cat" && isTested(taxon));
  if (!found) return [];
  const [result, taxon] = found;
  if (!storedPlot(result.ordinationsWithout, taxon))
    return [notStored("ordination", result, result.ordinationsWithout)];
  const figure = new Figure({
    title: "The community with and without it",
    file: `ordination-without-${taxon.label}`,
    chart: (width) => ordinationPairChart(result, taxon, width),
    wide: true,
  });
  return [figure.element];
}

function outcomePlots(findings) {
  const found = findings.find(([result, taxon]) => storedPlot(result.abundances, taxon));
  if (!found) {
    const [tested] = findings.find(([, taxon]) => isTested(taxon)) ?? [];
    return [
      tested
        ? notStored("abundance plot", tested, tested.abundances)
        : notice("A taxon that was not tested has no plots."),
    ];
  }
  const [result, taxon] = found;
  const shares = abundanceOf(result, taxon);
  const splits = result.survival ? abundanceSplits(shares) : [];
  const curves =
    splits.length &&
    figureWithChoice({
      title: "Kaplan-Meier curves",
      file: `survival-by-${taxon.label}`,
      label: "Groups",
      choices: splits.map((split) => [split, split.title]),
      chart: (split, width) => survivalChart(result, taxon, split, width),
    });
  const abundance = new Figure({
    title: "Abundance and outcome",
    file: `abundance-of-${taxon.label}`,
    chart: (width) => abundanceChart(result, taxon, shares, width),
  });
  return [curves, abundance].filter(Boolean).map((figure) => figure.element);
}

function notStored(plot, result, stored) {
  const sentences = [
    `This taxon has no ${plot}.`,
    `To stay small, the result holds one only for the ${whole(stored.size)} taxa with the smallest p-values.`,
    "taxa" in result.parameters && "To get it, run the test again with this taxon in “taxa”.",
  ];
  return notice(sentences.filter(Boolean).join(" "));
}
