// What is plotted for each sample in use: {values, format(value), axis(room), aside}, where `aside`
// ends a caption's sentence.

import { number, percent } from "../format.js";
import { wrapped } from "./text.js";
import { quantity } from "./theme.js";

export function abundanceMeasure(taxon, shares) {
  const title = `${taxon.label}, relative abundance`;
  return {
    values: shares,
    format: percent,
    axis: (room) => abundanceAxis(shares, title, room),
    aside: ", on a square-root axis",
  };
}

export function plainMeasure(title, values) {
  const axis = (room) =>
    quantity("value", {
      scale: { zero: false, padding: 8 },
      axis: { title: wrapped(title, 0.7 * room) },
    });
  return { values, format: number, axis, aside: "" };
}

// Round ticks that are about evenly spaced once their square root is taken.
export function abundanceAxis(shares, title, width) {
  const most = vega.extent(shares)[1] || 0.01;
  const ticks = [0, 0.2, 0.4, 0.65, 0.9].map((along) => +(most * along ** 2).toPrecision(1));
  return quantity("value", {
    scale: { type: "sqrt", domain: [0, most], nice: false, padding: 8 },
    axis: {
      title: [...wrapped(title, 0.7 * width), "(square-root axis)"],
      values: ticks,
      tickCount: ticks.length,
      format: ".1~p",
    },
  });
}
