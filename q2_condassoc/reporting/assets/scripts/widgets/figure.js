// A chart in its panel: drawn to fit, redrawn on demand, and ready to download.
//
// `chart(width)` gives {spec, caption, points}, or {message} when there is nothing to draw.
// `caption` is a list of sentences, of which those that are false are left out.
// `spec` is Vega-Lite. A datum with a `tip` shows it, and one with a `taxon` can be clicked.
// Those of `points` that have the chosen `hypothesis` fill the spec's data set "chosen".

import { THEME } from "../charts/theme.js";
import { save } from "../download.js";
import { button, chooser, el, notice } from "./dom.js";
import { showTip } from "./tooltip.js";
import { drawInTurn } from "./turns.js";

const MOST_SVG_POINTS = 2000; // past this a canvas is much faster
const PNG_SCALE = 4;
const BROAD = 420; // pixels, from which a chart would be too small to read in half of a printed page

export class Figure {
  #chart;
  #onPick;
  #view;
  #chosen;
  #points = [];
  #width = 0;
  #body = el("div", { className: "chart" });
  #caption = el("figcaption");
  #downloads;

  constructor({ title, file, chart, onPick, controls = [], wide = false }) {
    this.#chart = chart;
    this.#onPick = onPick;
    this.#downloads = ["SVG", "PNG"].map((kind) =>
      button(kind, `Download this plot as ${kind}`, () => this.#download(file, kind)),
    );
    const tools = el("span", { className: "tools" }, ...controls, ...this.#downloads);
    const header = el("header", {}, el("h4", {}, title), tools);
    const properties = {
      className: wide ? "panel wide" : "panel",
      ariaLabel: title,
      ariaBusy: "true",
    };
    this.element = el("figure", properties, header, this.#body, this.#caption);
    const observer = new ResizeObserver(() => {
      if (!this.element.isConnected) observer.disconnect();
      if (this.#body.clientWidth !== this.#width) this.redraw();
    });
    observer.observe(this.#body);
  }

  redraw() {
    const explain = (error) => {
      console.error(error);
      this.#body.replaceChildren(notice(`This plot could not be drawn (${error.message}).`));
    };
    drawInTurn(this.element, () => this.#draw().catch(explain));
  }

  mark(hypothesis) {
    this.#chosen = hypothesis;
    return this.#showChosen(hypothesis);
  }

  async #showChosen(hypothesis) {
    if (!this.#view || !this.#points.length) return;
    const chosen = this.#points.filter((point) => point.hypothesis === hypothesis);
    await this.#view.data("chosen", structuredClone(chosen)).runAsync();
  }

  async #draw() {
    this.#width = this.#body.clientWidth;
    this.#view?.finalize();
    this.#view = undefined;
    if (!this.#width) return;
    this.element.classList.toggle("broad", this.#width > BROAD);
    const { spec, caption = [], points = [], message } = this.#chart(this.#width);
    this.#caption.textContent = caption.filter(Boolean).join(" ");
    if (this.#onPick && spec)
      this.#caption.append(el("span", { className: "on-screen" }, " Click a taxon to look at it."));
    for (const each of this.#downloads) each.hidden = !spec;
    if (!spec) return this.#body.replaceChildren(notice(message));

    const compiled = vegaLite.compile(spec, { config: THEME }).spec;
    const view = new vega.View(vega.parse(compiled, null, { ast: true }), {
      expr: vega.expressionInterpreter,
      renderer: points.length > MOST_SVG_POINTS ? "canvas" : "svg",
      container: this.#body,
    });
    view.addEventListener("pointermove", (event, item) => {
      showTip(event, item?.datum?.tip);
      this.#body.style.cursor = item?.datum?.taxon ? "pointer" : "";
    });
    view.addEventListener("pointerout", (event) => showTip(event));
    view.addEventListener("click", (event, item) => {
      if (!item?.datum?.taxon) return;
      showTip(event);
      this.#onPick(item.datum.taxon);
    });
    this.#view = await view.runAsync();
    this.#points = points;
    await this.#showChosen(this.#chosen);
  }

  // The mark on the chosen taxon belongs to the page, not to the figure.
  async #download(file, kind) {
    if (!this.#view) return;
    await this.#showChosen(undefined);
    if (kind === "SVG") {
      save(`${file}.svg`, await this.#view.toSVG(), "image/svg+xml");
    } else {
      const canvas = await this.#view.toCanvas(PNG_SCALE);
      canvas.toBlob((image) => save(`${file}.png`, image, "image/png"));
    }
    await this.#showChosen(this.#chosen);
  }
}

// A figure whose reader chooses what it shows. `choosers` has the choices under each label, and
// `chart` gets one of each before the width.
export function figureWithChoices({ choosers, chart, ...options }) {
  const chosen = Object.values(choosers).map((choices) => choices[0][0]);
  const controls = Object.entries(choosers).map(([label, choices], at) => {
    const control = chooser(label, choices, (choice) => {
      chosen[at] = choice;
      figure.redraw();
    });
    return Object.assign(control, { title: label, hidden: choices.length < 2 });
  });
  const figure = new Figure({ ...options, controls, chart: (width) => chart(...chosen, width) });
  return figure;
}
