// Effect against significance, for every tested taxon.

import { isTested } from "../data.js";
import { effectOf } from "../effect.js";
import { whole } from "../format.js";
import { pointOf } from "../verdicts.js";
import { effectAxis, FEW_TAXA, NO_ESTIMATES, verdictLegend } from "./effect_axis.js";
import { textWidth } from "./text.js";
import {
  chosenLayer,
  dashedRule,
  dots,
  fitted,
  INK,
  layer,
  literal,
  quantity,
  titled,
} from "./theme.js";

export function volcanoChart(result, selection, width) {
  const effect = effectOf(result);
  const tested = selection.listed.filter((taxon) => Number.isFinite(taxon[effect.field]));
  if (!tested.length) return NO_ESTIMATES;
  const { groupOf, params, color, shape } = verdictLegend(result, tested, width - 70);
  const points = tested.toReversed().map((taxon) => ({
    ...pointOf(result, taxon),
    x: effect.onAxis(taxon[effect.field]),
    y: -Math.log10(Math.max(taxon.p, Number.MIN_VALUE)),
    size: taxon.detected ? 70 : dots(tested.length / 3).size,
    group: groupOf(taxon),
  }));
  const height = Math.min(0.8 * width, result.taxa.length < FEW_TAXA ? 240 : 450);
  const top = 1.08 * Math.max(vega.extent(points.map((point) => point.y))[1], 2);
  const x = quantity(
    "x",
    effectAxis(
      effect,
      points.map((point) => point.x),
      width - 70,
    ),
  );
  const y = quantity("y", { scale: { domain: [0, top], nice: false }, title: "−log₁₀ p" });
  const named = volcanoLabels(tested, points.toReversed(), x.scale, width - 70, height / top);
  const spec = fitted(
    width,
    height,
    [
      dashedRule({ x: { datum: effect.none } }),
      layer(points, dots(points.length / 3), {
        x,
        y,
        size: literal("size"),
        color,
        shape,
      }),
      chosenLayer({ type: "point", size: 220, color: INK, strokeWidth: 1.5, opacity: 1 }, { x, y }),
      ...[
        ["left", 10],
        ["right", -10],
      ].map(([align, dx]) => {
        const mark = { type: "text", align, dx, fontSize: 11 };
        return layer(
          named.filter((point) => point.align === align),
          mark,
          { x, y, text: { field: "label" } },
        );
      }),
    ],
    params,
  );
  const caption = [
    tested.some((taxon) => effect.onAxis(taxon[effect.field]) !== taxon[effect.field]) &&
      "Estimates beyond the axis are drawn at its end.",
  ];
  const all = selection.listed.filter(isTested).length;
  const some = tested.length < all ? `${whole(tested.length)} with an estimate, of ` : "";
  const title = `${some}${whole(all)} tested ${all > 1 ? "taxa" : "taxon"}`;
  return { spec: titled(spec, title, selection.words), points, caption };
}

// Names for the leading taxa, each on a side where it covers no other name and no point.
function volcanoLabels(taxa, points, { domain, type = "linear" }, width, pixelsPerUnit) {
  const toPixels = vega.scale(type)().domain(domain).range([0, width]);
  const boxes = points.map((point) => {
    const [x, y] = [toPixels(point.x), point.y * pixelsPerUnit];
    return { left: x - 3, right: x + 3, y, half: 3 };
  });
  const named = [];
  taxa.slice(0, 12).forEach(({ label }, at) => {
    const { left, right, y } = boxes[at];
    const length = textWidth(label);
    const sides = [
      { align: "right", left: left - 6 - length, right: left - 6, y, half: 6 },
      { align: "left", left: right + 6, right: right + 6 + length, y, half: 6 },
    ];
    const covers = (side, box) =>
      side.left < box.right &&
      box.left < side.right &&
      Math.abs(side.y - box.y) < side.half + box.half;
    const free = sides.find(
      (side) => side.left > 0 && side.right < width && !boxes.some((box) => covers(side, box)),
    );
    if (!free || named.length === 6) return;
    boxes.push(free);
    named.push({ ...points[at], label, align: free.align });
  });
  return named;
}
