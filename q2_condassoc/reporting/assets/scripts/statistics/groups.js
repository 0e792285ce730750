// Ways to put the samples in use into groups: {title, names, of}, where `of` holds each sample's
// place in `names`.

function outcomeGroups(result) {
  const values = result.used.map((sample) =>
    result.survival ? sample.martingale : sample.outcome,
  );
  if (result.survival) {
    const names = ["better than expected", "worse than expected"];
    return twoGroups(
      "Survival",
      names,
      values.map((residual) => residual > 0),
    );
  }
  const { outcome } = result.parameters;
  const { levels } = result.details;
  if (levels.length)
    return { title: outcome, names: levels, of: values.map((value) => levels.indexOf(value)) };
  // Where the median is also the largest value, the cut goes just below it.
  const top = vega.extent(values)[1];
  const cut = Math.min(median(values), vega.extent(values.filter((value) => value < top))[1]);
  const names = [`≤ ${number(cut)}`, `> ${number(cut)}`];
  return twoGroups(
    outcome,
    names,
    values.map((value) => value > cut),
  );
}

// By presence, and by high and low abundance: those that divide the samples at all.
function abundanceSplits(shares) {
  const cut = median(shares);
  const splits = [
    twoGroups(
      "Present or absent",
      ["Absent", "Present"],
      shares.map((share) => share > 0),
    ),
  ];
  if (cut > 0) {
    const split = twoGroups(
      "High or low",
      ["Low", "High"],
      shares.map((share) => share > cut),
    );
    splits.unshift({ ...split, cut });
  }
  return splits.filter((split) => new Set(split.of).size === 2);
}

function twoGroups(title, names, inSecond) {
  return { title, names, of: inSecond.map(Number) };
}
