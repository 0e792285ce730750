// Ways to put the samples in use into groups: {title, names, of, note}, where `of` holds each
// sample's place in `names`, and `note` is a sentence for a caption.

import { number, percent, whole } from "../format.js";
import { median } from "./summaries.js";

const MOST_CATEGORIES = 8;

// By the outcome, and by each other column of the model. Pairs of the groups and their title.
export function groupings(result) {
  const others = [...result.modelColumns].map(([name, values]) => columnGroups(name, values));
  const all = [{ ...outcomeGroups(result), isOutcome: true }, ...others];
  return all
    .filter((groups) => new Set(groups.of).size > 1)
    .map((groups) => [groups, groups.title]);
}

export function outcomeGroups(result) {
  if (result.hasUpdates) {
    return {
      title: "Event",
      names: ["other samples", "last sample before the event"],
      of: result.used.map((sample) => sample.event),
    };
  }
  if (result.survival) {
    return {
      title: "Survival",
      names: ["better than expected", "worse than expected"],
      of: result.used.map((sample) => Number(sample.martingale > 0)),
      note: "The groups are the sign of the model's martingale residual.",
    };
  }
  const { outcome, levels } = result.details;
  const values = result.used.map((sample) => sample.outcome);
  return levels.length
    ? categories(outcome.plotted ?? outcome.subject, levels, values)
    : halves(outcome.plotted ?? outcome.subject, values);
}

// `order` gives the categories, where they are not to be found from the values.
export function columnGroups(name, values, order = []) {
  if (order.length) return categories(name, order, values);
  const counts = Map.groupBy(values, (value) => value);
  const alphabet = new Intl.Collator("en", { numeric: true });
  const levels = [...counts.keys()].sort((a, b) => alphabet.compare(a, b));
  if (levels.length <= MOST_CATEGORIES) return categories(name, levels, values);
  if (typeof values[0] === "number") return halves(name, values);
  const largest = levels.sort((a, b) => counts.get(b).length - counts.get(a).length);
  const groups = categories(name, largest.slice(0, MOST_CATEGORIES - 1), values);
  const rest = groups.names.push(`${whole(levels.length - groups.names.length)} others`) - 1;
  return { ...groups, of: groups.of.map((place) => (place < 0 ? rest : place)) };
}

function categories(title, levels, values) {
  return { title, names: levels.map(String), of: values.map((value) => levels.indexOf(value)) };
}

// Where the median is also the largest value, the cut goes just below it.
export function halves(title, values) {
  const top = vega.extent(values)[1];
  const cut = Math.min(median(values), vega.extent(values.filter((value) => value < top))[1]);
  return {
    title,
    names: [`≤ ${number(cut)}`, `> ${number(cut)}`],
    of: values.map((value) => Number(value > cut)),
    note: `For this plot only, ${title} is cut at its median.`,
  };
}

// By high and low abundance, and by presence: those that divide the samples at all. `meanings`
// say what each name stands for.
export function abundanceSplits(shares) {
  const cut = median(shares);
  const above = (least) => shares.map((share) => Number(share > least));
  const byAbundance = {
    title: "High or low",
    names: ["Low", "High"],
    meanings: [`up to ${percent(cut)} of reads`, `over ${percent(cut)} of reads`],
    of: above(cut),
    note: "The cut is the median relative abundance.",
  };
  const byPresence = {
    title: "Present or absent",
    names: ["Absent", "Present"],
    meanings: ["no reads", "any reads"],
    of: above(0),
  };
  const splits = cut > 0 ? [byAbundance, byPresence] : [byPresence];
  return splits.filter((split) => new Set(split.of).size === 2);
}
