// Effect against significance, for every tested taxon.

function volcanoChart(result, taxa, width) {
  const effect = effectOf(result);
  const tested = taxa.filter((taxon) => Number.isFinite(taxon[effect.field]));
  if (!tested.length) return NO_ESTIMATES;
  const points = tested
    .toReversed()
    .map((taxon) => ({
      taxon: taxon.id,
      tip: taxonTip(result, taxon),
      x: effect.onAxis(taxon[effect.field]),
      y: -Math.log10(taxon.p),
      size: taxon.detected ? 70 : dots(tested.length / 3).size,
      colour: effectColour(effect, taxon),
      shape: !taxon.detected
        ? "circle"
        : taxon[effect.field] < effect.none
          ? "triangle-down"
          : "triangle-up",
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
  const spec = fitted(width, height, [
    dashedRule({ x: { datum: effect.none } }),
    layer(points, dots(points.length / 3), {
      x,
      y,
      size: literal("size"),
      color: literal("colour", "nominal"),
      shape: literal("shape", "nominal"),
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
  ]);
  const caption = [
    "Each point is a tested taxon.",
    tested.some((taxon) => taxon.detected)
      ? "Coloured triangles are detected."
      : "None of them is detected.",
    tested.some((taxon) => effect.onAxis(taxon[effect.field]) !== taxon[effect.field]) &&
      "Hazard ratios beyond the axis are drawn at its end.",
    "Click one to look at it.",
  ];
  return { spec, points, caption: caption.filter(Boolean).join(" ") };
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
