// The look that all charts share, and the parts of a spec that they repeat.
//
// Users' text goes into a spec only as a datum's value, a parameter's value or a title. It never
// goes into a field's name, an expression, or a domain, which Vega-Lite turns into one.

import { FONT, FONT_SIZE, textWidth, wrapped } from "./text.js";

// Okabe and Ito's colours, which colour-blind readers can tell apart. Shapes repeat the message.
// Blue and vermilion stand for the outcome alone: its first and second group, or lower and higher.
export const OUTCOME_COLOURS = [
  "#0072b2",
  "#d55e00",
  "#009e73",
  "#cc79a7",
  "#e69f00",
  "#56b4e9",
  "#000000",
  "#999933",
];
// For groups by anything else, with some of Paul Tol's muted colours.
export const OTHER_COLOURS = [
  "#566472",
  "#aa4499",
  "#117733",
  "#999933",
  "#44aa99",
  "#882255",
  "#000000",
  "#a5afb9",
];
const SHAPES = [
  "circle",
  "triangle-up",
  "square",
  "diamond",
  "triangle-down",
  "cross",
  "triangle-left",
];
export const INK = "#1c2733";
export const MUTED = "#566472";
const GREY = "#8f9aa6";
const FAINT = "#eceff3";
const TITLE_WIDENING = 1.2; // a title is bold, and larger than the text that `wrapped` measures

export const THEME = {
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
export function fitted(width, height, layers, params = []) {
  const autosize = { type: "fit-x", contains: "padding" };
  return { width, height, autosize, params, layer: layers.filter(Boolean) };
}

// A title goes into the spec, so that a saved plot still says what it shows.
export function titled(spec, text, ...notes) {
  const room = 0.88 * spec.width;
  const subtitle = notes.filter(Boolean).flatMap((note) => wrapped(note, room));
  const lines = wrapped(text, room / TITLE_WIDENING);
  return {
    ...spec,
    title: { text: lines, subtitle, anchor: "start", offset: 10, frame: "bounds" },
  };
}

export function layer(values, mark, encoding) {
  return { data: { values }, mark, encoding };
}

export function chosenLayer(mark, encoding) {
  return { data: { name: "chosen" }, mark, encoding };
}

export function quantity(field, options = {}) {
  return { field, type: "quantitative", ...options };
}

// A field that already holds pixels, radians or a colour.
export function literal(field, type = "quantitative") {
  return { field, type, scale: null };
}

export function dashedRule(encoding) {
  return layer([{}], { type: "rule", color: MUTED, strokeDash: [4, 3] }, encoding);
}

// Colour and shape by the field `group`, a place in `names`, with one legend that fits in `room`
// pixels. The legend reads the names from `params`, which go at the top of the spec.
export function byGroup(
  names,
  room,
  { title = null, orient = "top", colours = OUTCOME_COLOURS, shapes = SHAPES } = {},
) {
  const labels = names.map((name) => wrapped(name, room - 30));
  const widest = Math.max(...labels.flat().map(textWidth));
  const legend = {
    title: title && wrapped(title, 0.85 * room),
    orient,
    columns: Math.max(Math.floor(room / (widest + 30)), 1),
    labelExpr: "groupLabels[datum.value]",
    labelLimit: 0,
    symbolOpacity: 1,
  };
  const domain = [...names.keys()];
  const channel = (range) => ({
    field: "group",
    type: "nominal",
    scale: { domain, range },
    legend,
  });
  const params = [{ name: "groupLabels", value: labels }];
  return { color: channel(colours), shape: channel(shapes), params };
}

export function coloursOf(groups) {
  return groups.isOutcome ? OUTCOME_COLOURS : OTHER_COLOURS;
}

// Dots shrink and fade as they get many.
export function dots(count) {
  const crowding = Math.min(Math.max(Math.log10(count) - 1.7, 0) / 1.3, 1);
  return { type: "point", filled: true, size: 50 - 32 * crowding, opacity: 0.85 - 0.3 * crowding };
}
