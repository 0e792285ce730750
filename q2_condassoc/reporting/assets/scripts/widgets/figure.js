// A chart in its panel: drawn to fit, redrawn on demand, and ready to download.
//
// `chart(width)` gives {spec, caption, points}, or {message} when there is nothing to draw.
// `spec` is Vega-Lite. A datum with a `tip` shows it, and one with a `taxon` can be clicked.
// Those of `points` that are the chosen taxon's fill the spec's data set "chosen".

const MOST_SVG_POINTS = 2000; // past this a canvas is much faster
const PNG_SCALE = 4;

class Figure {
  #chart;
  #onPick;
  #view;
  #chosen;
  #points = [];
  #width = 0;
  #body = el("div", { className: "chart" });
  #caption = el("figcaption");
  #downloads;

  constructor({ title, file, chart, onPick, control, wide = false }) {
    this.#chart = chart;
    this.#onPick = onPick;
    this.#downloads = ["SVG", "PNG"].map((kind) =>
      button(kind, `Download this plot as ${kind}`, () => this.#download(file, kind)),
    );
    const tools = el("span", { className: "tools" }, control, ...this.#downloads);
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

  mark(taxon) {
    this.#chosen = taxon;
    return this.#showChosen(taxon);
  }

  async #showChosen(taxon) {
    if (!this.#view || !this.#points.length) return;
    const chosen = this.#points.filter((point) => point.taxon === taxon);
    await this.#view.data("chosen", structuredClone(chosen)).runAsync();
  }

  async #draw() {
    this.#width = this.#body.clientWidth;
    this.#view?.finalize();
    this.#view = undefined;
    if (!this.#width) return;
    const { spec, caption = "", points = [], message } = this.#chart(this.#width);
    this.#caption.textContent = caption;
    this.#downloads.forEach((each) => (each.hidden = !spec));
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

// A figure whose reader chooses what it shows: `chart(choice, width)`.
function figureWithChoice({ label, choices, chart, ...options }) {
  let choice = choices[0][0];
  const control = chooser(label, choices, (chosen) => {
    choice = chosen;
    figure.redraw();
  });
  control.hidden = choices.length < 2;
  const figure = new Figure({ ...options, control, chart: (width) => chart(choice, width) });
  return figure;
}
