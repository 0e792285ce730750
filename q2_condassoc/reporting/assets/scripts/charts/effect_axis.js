// The axis and the colours that the forest plot and the volcano plot share.

const NO_ESTIMATES = { message: "None of the taxa that the table now lists has an estimate." };
const FEW_TAXA = 12; // plots of fewer are drawn smaller, and their p-values have no shape to check

function effectAxis(effect, values, room) {
  const [least, most] = vega.extent([effect.none, ...values]);
  const title = { title: wrapped(effect.axis, room) };
  if (!effect.log) {
    const margin = 0.05 * (most - least || 1);
    const scale = { domain: [least - margin, most + margin], nice: false, zero: false };
    return {
      scale,
      axis: { ...title, format: "~r", tickCount: Math.max(Math.floor(room / 90), 3) },
    };
  }
  const domain = [Math.min(least, 0.8) / 1.08, Math.max(most, 1.25) * 1.08];
  const spread = domain[1] / domain[0];
  const steps = spread > 30 ? [3, 10] : spread > 6 ? [2, 4, 8] : [1.25, 1.5, 2, 3];
  const below = spread > 30 ? [0.1, 0.3] : spread > 6 ? [0.125, 0.25, 0.5] : [0.33, 0.5, 0.67, 0.8];
  const ticks = [...below, 1, ...steps].filter((tick) => tick >= domain[0] && tick <= domain[1]);
  const axis = { ...title, values: ticks, tickCount: ticks.length, labelExpr: "datum.value" };
  return { scale: { type: "log", domain, nice: false }, axis };
}

function effectColour(effect, taxon) {
  if (!taxon.detected) return GREY;
  return taxon[effect.field] < effect.none ? BLUE : VERMILION;
}
