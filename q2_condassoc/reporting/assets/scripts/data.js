// Read the data that payload.py packed.

async function unpack(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const inflated = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const analyses = await new Response(inflated).json();
  return analyses.map((analysis) => ({ ...analysis, results: analysis.results.map(revive) }));
}

function revive({ plots, ...result }) {
  const [taxa, samples, community] = [result.taxa, result.samples, result.community].map(rowsOf);
  const ranks = [...new Set(taxa.toSorted(byDepth).map((taxon) => taxon.rank))];
  // Maps, since a user's ID can be the name of a property that every object has.
  const stored = (name) => new Map(Object.entries(plots[name] ?? {}));
  return {
    ...result,
    taxa, // the top taxa first
    ranks,
    samples,
    used: samples.filter((sample) => sample.used),
    community,
    columns: (table) => result[table].map(({ name }) => name).filter((name) => name !== "label"),
    survival: result.details.outcome_kind === "survival",
    abundances: stored("abundances"),
    ordinations: stored("ordinations"),
    ordinationsWithout: stored("ordinations_without"),
    metricNames: new Map(result.metricNames),
  };
}

function rowsOf(columns) {
  return columns[0].values.map((_, at) => {
    const row = {};
    for (const { name, real, values } of columns) row[name] = real ? +values[at] : values[at];
    return row;
  });
}

function isTested(taxon) {
  return !Number.isNaN(taxon.p);
}

function isLineage(taxon) {
  return taxon.rank !== "feature" && taxon.rank !== "group";
}

function depthOf(taxon) {
  if (isLineage(taxon)) return taxon.id.split("; ").length;
  return taxon.rank === "group" ? 0 : 1000;
}

function byDepth(a, b) {
  return depthOf(a) - depthOf(b);
}

// A taxon with the same reads as another uses that one's plots.
function storedPlot(plots, taxon) {
  return plots.get(taxon.same_as || taxon.id);
}

// The taxon's relative abundance in each sample in use, if that was stored.
function abundanceOf(result, taxon) {
  const stored = storedPlot(result.abundances, taxon);
  if (!stored) return undefined;
  const shares = result.used.map(() => 0);
  stored.samples.forEach((sample, at) => (shares[sample] = stored.values[at]));
  return shares;
}
