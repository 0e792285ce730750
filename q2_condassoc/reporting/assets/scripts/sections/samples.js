// Every sample of a result, with those that were left out first.

function fillSamples(record, result) {
  const fields = result.columns("samples");
  const column = (field) => {
    const format = (value) => (Number.isInteger(value) ? whole(value) : number(value));
    const title = capitalised(field);
    return typeof result.samples[0][field] === "string"
      ? textColumn(title, field)
      : numberColumn(title, field, format);
  };
  const use = (sample) => (sample.used ? "used" : `left out: ${sample.reason}`);
  const table = new Table({
    noun: "samples",
    rows: result.samples.toSorted((a, b) => a.used - b.used),
    columns: [
      textColumn("Sample", "id"),
      { title: "Use", key: use, cell: use },
      ...fields.filter((field) => !["id", "used", "reason"].includes(field)).map(column),
    ],
    textOf: (sample) => `${sample.id}\n${use(sample)}`,
    file: `${result.title.toLowerCase()}-samples`,
    lines: (rows) => linesOf(rows, fields),
  });
  slot(record, "samples").append(table.element);
}
