// A table to sort, search, filter, page through and download.
//
// A column is {title, subtitle, hint, key(row), cell(row), numeric, minor}. It sorts by `key`, and a
// minor one is hidden on a narrow screen.
// A filter is {label, choices}, whose choices are pairs of a test of a row and its text.

const PAGE_SIZES = [10, 25, 100];

class Table {
  matching = []; // the rows that pass the search and the filters, in their first order
  #sorted = [];
  #options;
  #search = "";
  #tests = new Map();
  #sort = { column: undefined, sign: 1 };
  #pageSize = PAGE_SIZES[0];
  #page = 0;
  #chosen;
  #head = el("tr");
  #body = el("tbody");
  #count = el("span", { role: "status" });
  #back = button("‹ Previous", "Previous page", () => this.#turnTo(this.#page - 1));
  #next = button("Next ›", "Next page", () => this.#turnTo(this.#page + 1));

  // Options: noun, rows, columns, filters, textOf(row), file, lines(rows), onPick(id), onFilter().
  constructor(options) {
    this.#options = options;
    this.#head.append(...options.columns.map((column) => this.#heading(column)));
    const table = el("table", { className: "rows" }, el("thead", {}, this.#head), this.#body);
    const scrolls = el("div", { className: "scrolls" }, table);
    this.element = el("div", { className: "table" }, this.#toolbar(), scrolls, this.#pager());
    this.#filter();
  }

  // Highlight a row, and turn to its page.
  mark(id) {
    this.#chosen = id;
    const place = this.#sorted.findIndex((row) => row.id === id);
    this.#turnTo(place < 0 ? this.#page : Math.floor(place / this.#pageSize));
  }

  #toolbar() {
    const { noun, filters = [], file, lines, onFilter } = this.#options;
    const refilter = () => {
      this.#filter();
      onFilter?.();
    };
    const search = el("input", {
      type: "search",
      placeholder: `Search ${noun}`,
      ariaLabel: `Search ${noun}`,
    });
    search.oninput = () => {
      this.#search = search.value;
      refilter();
    };
    const choosers = filters.map(({ label, choices }) =>
      chooser(label, choices, (test) => {
        this.#tests.set(label, test);
        refilter();
      }),
    );
    const download = tsvButton(file, () => lines(this.#sorted));
    return el(
      "div",
      { className: "toolbar" },
      search,
      ...choosers,
      el("span", { className: "tools" }, download),
    );
  }

  #pager() {
    const sizes = PAGE_SIZES.map((size) => [size, `${size} rows`]);
    const size = chooser("Rows on a page", sizes, (chosen) => {
      this.#pageSize = chosen;
      this.#turnTo(0);
    });
    const tools = el("span", { className: "tools" }, size, this.#back, this.#next);
    return el("div", { className: "pager" }, this.#count, tools);
  }

  #heading(column) {
    const heading = el("th", { scope: "col", className: classOf(column) });
    const sort = button(column.title, column.hint ?? "", () => {
      this.#sort = { column, sign: this.#sort.column === column ? -this.#sort.sign : 1 };
      for (const other of this.#head.children) other.ariaSort = null;
      heading.ariaSort = this.#sort.sign > 0 ? "ascending" : "descending";
      this.#order();
    });
    heading.append(sort, column.subtitle ? el("small", {}, column.subtitle) : "");
    return heading;
  }

  #filter() {
    const { rows, textOf } = this.#options;
    const words = this.#search.toLowerCase().split(/\s+/).filter(Boolean);
    const tests = [
      ...this.#tests.values(),
      ...words.map((word) => (row) => textOf(row).toLowerCase().includes(word)),
    ];
    this.matching = rows.filter((row) => tests.every((test) => test(row)));
    this.#order();
  }

  // Rows with no value come last, whichever way the column runs.
  #order() {
    const { column, sign } = this.#sort;
    const alphabet = new Intl.Collator("en", { numeric: true });
    const compare = (a, b) => {
      if (typeof a === "string") return sign * alphabet.compare(a, b);
      return Number.isNaN(a) - Number.isNaN(b) || sign * (a - b) || 0;
    };
    const byColumn = (a, b) => compare(column.key(a), column.key(b));
    this.#sorted = column ? this.matching.toSorted(byColumn) : this.matching;
    this.#turnTo(0);
  }

  #turnTo(page) {
    const { noun, rows } = this.#options;
    const total = this.#sorted.length;
    const [start, stop] = [page, page + 1].map((each) => Math.min(each * this.#pageSize, total));
    const hadFocus = this.#body.contains(document.activeElement);
    this.#page = page;
    this.#body.replaceChildren(...this.#sorted.slice(start, stop).map((row) => this.#row(row)));
    if (hadFocus) this.#body.querySelector(".chosen")?.focus({ preventScroll: true });
    const among = total < rows.length ? ` that match, among ${whole(rows.length)}` : "";
    const span = `${whole(start + 1)} to ${whole(stop)} of ${whole(total)}${among}`;
    this.#count.textContent = total ? span : `No ${noun} match.`;
    this.#back.disabled = start === 0;
    this.#next.disabled = stop === total;
  }

  #row(row) {
    const { columns, onPick } = this.#options;
    const cells = columns.map((column) =>
      el("td", { className: classOf(column) }, column.cell(row)),
    );
    const line = el("tr", { className: row.id === this.#chosen ? "chosen" : "" }, ...cells);
    if (onPick) {
      line.tabIndex = 0;
      line.onclick = () => onPick(row.id);
      line.onkeydown = (event) => event.key === "Enter" && onPick(row.id);
    }
    return line;
  }
}

function classOf(column) {
  return ["numeric", "minor"].filter((kind) => column[kind]).join(" ");
}

function minor(column) {
  return { ...column, minor: true };
}

function textColumn(title, field) {
  return { title, key: (row) => row[field], cell: (row) => row[field] };
}

function numberColumn(title, field, format, hint) {
  return {
    title,
    hint,
    numeric: true,
    key: (row) => row[field],
    cell: (row) => format(row[field]),
  };
}
