// The data that the model was fed: its fields, the mix of its classes, and each rank's samples.

const MOST_MIXES = 3;

function fieldsTable(fields) {
  const real = (value) => (value === null ? "" : `${Number(value.toPrecision(4))}`);
  const odd = (row) => row.with_nan + row.with_infinity;
  const columns = [
    field("Field", "field", String, "words"),
    field("Loader", "loader", String, "words"),
    field("Type", "type", String, "words"),
    field("Shape of a sample", "shape", String, "words"),
    field("Min", "min", real),
    field("Max", "max", real),
    field("Mean", "mean", real),
    field("Deviation", "deviation", real),
    field("Padding", "padding_share", (value) => (value === null ? "" : share(value))),
    { heading: "Samples not finite", value: odd, format: count },
  ];
  return new Table("Fields of the batches", columns, fields, 12).element;
}

function mixChart(mix) {
  const text =
    `A batch holds ${mix.in_batch.toFixed(1)} of the ${count(mix.classes)} classes in field ` +
    `${mix.field}. A fair draw would hold ${mix.fair.toFixed(1)}.`;
  const slices = mix.slices.map((shares) =>
    element("div", {}, ...shares.map((part) => element("div", { style: `flex: ${part} 0 0` }))),
  );
  return [
    element("h3", {}, `Classes along an epoch: ${mix.field}`),
    note(
      `${text} The epoch runs from left to right, and each colour is a group of classes. `,
      "Well-mixed classes draw level bands.",
    ),
    element("div", { class: "mix", role: "img", "aria-label": text }, ...slices),
  ];
}

function passesTable(passes) {
  const columns = [
    ...(passes.at(-1).run > 1 ? [field("Run", "run", count)] : []),
    field("Epoch", "epoch", count),
    ...(passes[0].rank === null ? [] : [field("Rank", "rank", count)]),
    field("Steps", "steps", count),
    field("Samples", "samples", count),
  ];
  const rows = [...passes].sort((a, b) => a.run - b.run || a.epoch - b.epoch || a.rank - b.rank);
  return new Table("Samples by rank and epoch", columns, rows, 8).element;
}

function showSamples() {
  const { batches, unread_batches: unread, fields, mixes, passes } = data.samples;
  if (passes.length === 0) return;
  byId("samples").hidden = byId("samples-link").hidden = false;
  byId("samples").append(
    note(
      `The audit looked into ${count(batches - unread)} of training's ${count(batches)} batches. `,
      "Ranges and padding come from a part of those.",
    ),
    ...(fields.length > 0 ? [fieldsTable(fields)] : []),
    ...mixes.slice(0, MOST_MIXES).flatMap(mixChart),
    element("h3", {}, "Samples by rank and epoch"),
    passesTable(passes),
  );
}
