// The look that all charts share, and the parts of a spec that they repeat.
//
// Users' text goes into a spec only as a datum's value, a parameter's value or a title. It never
// goes into a field's name, an expression, or a domain, which Vega-Lite turns into one.

// Okabe and Ito's colours, which colour-blind readers can tell apart. Shapes repeat the message.
const BLUE = "#0072b2";
const VERMILION = "#d55e00";
const COLOURS = [BLUE, VERMILION, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999933"];
const SHAPES = [
  "circle",
  "triangle-up",
  "square",
  "diamond",
  "triangle-down",
  "cross",
  "triangle-left",
];
const INK = "#1c2733";
const MUTED = "#566472";
const GREY = "#8f9aa6";
const FAINT = "#eceff3";
const FONT = "Helvetica, Arial, sans-serif";
const FONT_SIZE = 12;

const THEME = {
  aria: false, // Vega-Lite would build expressions out of the titles
  background: "#ffffff",
  font: FONT,
  padding: 6,
  view: { stroke: null },
  text: { fontSize: FONT_SIZE, color: INK },
  title: { fontSize: 13, color: INK, subtitleColor: MUTED, subtitleFontSize: FONT_SIZE },
  axis: {
    domainColor: GREY,
    tickColor: GREY,
    gridColor: FAINT,
    labelColor: MUTED,
    labelFontSize: 11,
    labelFlush: false,
    labelSeparation: 6,
    tickCount: 5,
    titleColor: INK,
    titleFontSize: FONT_SIZE,
    titleFontWeight: "normal",
    titlePadding: 8,
  },
  legend: {
    orient: "top",
    offset: 8,
    labelColor: INK,
    labelFontSize: FONT_SIZE,
    titleColor: INK,
    titleFontSize: FONT_SIZE,
    titleLimit: 0,
    symbolOpacity: 1,
    symbolLimit: 0,
  },
};

// One plot that fills the width, axes and labels included.
function fitted(width, height, layers, params = []) {
  const autosize = { type: "fit-x", contains: "padding" };
  return { width, height, autosize, params, layer: layers.filter(Boolean) };
}

function layer(values, mark, encoding) {
  return { data: { values }, mark, encoding };
}

function chosenLayer(mark, encoding) {
  return { data: { name: "chosen" }, mark, encoding };
}

function quantity(field, options = {}) {
  return { field, type: "quantitative", ...options };
}

// A field that already holds pixels, radians or a colour.
function literal(field, type = "quantitative") {
  return { field, type, scale: null };
}

function dashedRule(encoding) {
  return layer([{}], { type: "rule", color: MUTED, strokeDash: [4, 3] }, encoding);
}

// Colour and shape by the field `group`, a place in `names`, with one legend that fits in `room`
// pixels. The legend reads the names from `params`, which go at the top of the spec.
function byGroup(names, room, { title = null, orient = "top" } = {}) {
  const labels = names.map((name) => wrapped(name, room - 30));
  const widest = Math.max(...labels.flat().map(textWidth));
  const legend = {
    title: title && wrapped(title, 0.85 * room),
    orient,
    columns: Math.max(Math.floor(room / (widest + 30)), 1),
    labelExpr: "groupLabels[datum.value]",
    labelLimit: 0,
  };
  const domain = [...names.keys()];
  const channel = (range) => ({
    field: "group",
    type: "nominal",
    scale: { domain, range },
    legend,
  });
  const params = [{ name: "groupLabels", value: labels }];
  return { color: channel(COLOURS), shape: channel(SHAPES), params };
}

// Dots shrink and fade as they get many.
function dots(count) {
  const crowding = Math.min(Math.max(Math.log10(count) - 1.7, 0) / 1.3, 1);
  return { type: "point", filled: true, size: 50 - 32 * crowding, opacity: 0.85 - 0.3 * crowding };
}
