// The timeline: epochs, throughput, storage share, waits, CPU and GPU.

const timeline = data.timeline;

const perSecond = (series) => (column) => sumOver(series, column) / (column.end - column.start);

/** Seconds of a measured time for each second of the column, or null where nothing was measured. */
function timeShare(time, column) {
  const covered = time ? Math.min(column.end, time.end) - Math.max(column.start, time.start) : 0;
  return covered > 1e-9 ? sumOver(time.ns, column) / 1e9 / covered : null;
}

/** One sum as a share of another, or null where the other is 0. */
const shareOf = (part, whole) => (column) => {
  const total = sumOver(whole, column);
  return total > 0 ? Math.min(sumOver(part, column) / total, 1) : null;
};

const SHARE_SCALE = { format: share, axis: (plot) => plot.valueAxis(1, 0.5, share) };

const RATE_SCALE = {
  format: rate,
  axis: (plot, peak) => {
    const highest = Math.max(peak, 4);
    return plot.valueAxis(highest, roundUpBytes(highest / 4), (v) => `${bytesText(v, true)}/s`);
  },
};

const CORES_SCALE = {
  format: orUnknown((value) => plural(Number(digits(value)), "core")),
  axis: (plot, peak) => {
    const step = Math.max(roundUp(Math.max(peak, 1) / 3), 1);
    return plot.valueAxis(Math.max(peak, 1), step, (value) => plural(value, "core"));
  },
};

function paintSeries(plot, style, columns, values, y) {
  if (style.line) {
    // Along zero a line would only hide the axis.
    let corners = [];
    columns.forEach(({ start, end }, i) => {
      const isUp = values[i] > 0;
      if (isUp && corners.length === 0 && i > 0) corners.push([plot.x(start), y(0)]);
      if (isUp) corners.push([plot.x(start), y(values[i])], [plot.x(end), y(values[i])]);
      else if (corners.length > 0) corners.push([plot.x(start), y(0)]);
      if (corners.length === 0 || (isUp && i + 1 < columns.length)) return;
      strokeLine(plot.pen, corners, style.colour, style.line);
      corners = [];
    });
    return;
  }
  plot.pen.fillStyle = colour(style.colour);
  columns.forEach((column, i) => {
    if (values[i] > 0) plot.fillColumn(column, y(values[i]), plot.bottom);
  });
}

/** Each series is a style with `value(column)`, which is null where it is not known. */
function timelineRow({ title, summary, scale, series, height = 76, hasAxis = false }) {
  new TimePlot(byId("timeline"), {
    title,
    summary,
    keys: series.length > 1 ? series : [],
    height: height + (hasAxis ? 16 : 0),
    hasAxis,
    group: "timeline",
    paint(plot) {
      const columns = plot.columns(timeline.bin_seconds);
      const values = series.map((one) => columns.map(one.value));
      const y = scale.axis(plot, Math.max(...values.flat()));
      plot.clipped(() => series.forEach((one, i) => paintSeries(plot, one, columns, values[i], y)));
    },
    describe(plot, time) {
      const column = plot.columnAt(time, timeline.bin_seconds);
      const lines = series.map((one) => `${one.name}: ${scale.format(one.value(column))}`);
      return { text: lines.join("\n") };
    },
  });
}

function epochStrip() {
  const list = data.epochs.list;
  new TimePlot(byId("timeline"), {
    title: data.epochs.inferred ? "Epochs, inferred from repeated reads" : "Epochs",
    summary: plural(data.epochs.count, "epoch"),
    height: 36,
    hasAxis: false,
    group: "timeline",
    paint: (plot) =>
      plot.clipped(() =>
        list.forEach((epoch, i) => {
          const left = Math.max(plot.x(epoch.start), plot.left);
          const width = Math.min(plot.x(epoch.end), plot.right) - left;
          if (width <= 0) return;
          plot.pen.fillStyle = colour(i % 2 ? "grid" : "wash");
          plot.pen.fillRect(left, plot.top, width, plot.bottom - plot.top);
          const labels = [`Epoch ${i + 1}`, `${i + 1}`];
          const label = labels.find((text) => plot.pen.measureText(text).width + 6 < width);
          if (label) plot.text(label, left + width / 2, plot.height / 2 + 1, "center");
        }),
      ),
    describe(plot, time) {
      const index = list.findIndex((epoch) => epoch.start <= time && time < epoch.end);
      return { text: view.moment(time) + (index < 0 ? "" : `, epoch ${index + 1}`) };
    },
  });
}

function throughputRow() {
  const isUsed = (series) => series.some((value) => value > 0);
  if (data.log?.lacks_events && ![timeline.read, timeline.other, timeline.written].some(isUsed))
    return { title: "Throughput", lack: "it needs DXT, or for all files together a heatmap" };
  const series = [
    [timeline.read, { name: `read from ${TIMED_SUBJECT}`, colour: "pale" }],
    [timeline.other, { name: "other reads", colour: "grey", line: { width: 1.5 } }],
    [timeline.written, { name: "written", colour: "text", line: { dash: [4, 2] } }],
    [timeline.fetched, { name: "fetched from storage", colour: "orange", line: { width: 1.5 } }],
  ];
  return {
    title: "Throughput",
    summary:
      data.totals.mapped_bytes === null
        ? `${bytes(data.totals.bytes_read)} read from ${SUBJECT}`
        : `${bytes(data.totals.storage_bytes_read)} fetched for mapped files`,
    scale: RATE_SCALE,
    height: 130,
    series: series
      .filter(([values], i) => i === 0 || isUsed(values))
      .map(([values, style]) => ({ ...style, value: perSecond(values) })),
  };
}

function storageRow() {
  const title = "Share from storage";
  if (data.log) return { title, lack: NO_FETCHES };
  if (data.totals.mapped_bytes !== null) return { title, lack: "a mapping hides how much is used" };
  if (!timeline.measured.some((value) => value > 0)) {
    const hasReads = timeline.read.some((value) => value > 0);
    return { title, lack: hasReads ? "this file system does not count its fetches" : "no reads" };
  }
  const value = shareOf(timeline.fetched, timeline.measured);
  return {
    title,
    summary: `${share(data.totals.storage_share)} in all`,
    scale: SHARE_SCALE,
    series: [{ name: "from storage", colour: "orange", value }],
  };
}

function waitRow() {
  const title = "Training waits for data";
  if (!timeline.wait)
    return { title, lack: data.probe_notes.join("; ") || `the ${INPUT} has no measured waits` };
  const value = (column) => {
    const total = timeShare(timeline.wait, column);
    const run = timeline.runs.findLast((one) => one.start < column.end) ?? timeline;
    return total === null ? null : Math.min(total / run.trainers, 1);
  };
  const series = [{ name: "waiting", colour: "blue", value }];
  const varies = timeline.runs.some((run) => run.trainers !== timeline.trainers);
  const processes = varies ? "each run's processes" : plural(timeline.trainers, "process");
  const mean = varies || timeline.trainers > 1 ? `, mean of ${processes}` : "";
  const summary = `${share(data.totals.wait_share)} of the loop's time`;
  return { title: title + mean, summary, scale: SHARE_SCALE, series };
}

function cpuRow() {
  const title = "CPU";
  if (!timeline.cpu) return { title, lack: `the ${INPUT} has no samples of it` };
  const series = [{ name: "used", colour: "grey", value: (c) => timeShare(timeline.cpu, c) }];
  const limit = timeline.cpu_limit;
  if (limit !== null)
    series.push({ name: "limit", colour: "text", line: { dash: [4, 2] }, value: () => limit });
  return { title, summary: "Cores that the job used", scale: CORES_SCALE, series };
}

function gpuRow() {
  if (!timeline.gpu_busy) return { title: "GPU", lack: `the ${INPUT} has no samples of one that the job used` };
  const value = shareOf(timeline.gpu_busy.ns, timeline.gpu_looked.ns);
  return {
    title: timeline.gpus > 1 ? `GPU busy, mean of ${count(timeline.gpus)}` : "GPU busy",
    summary: "The share of time with a kernel running",
    scale: SHARE_SCALE,
    series: [{ name: "busy", colour: "pale", value }],
  };
}

function showTimeline() {
  const section = byId("timeline");
  if (data.epochs.count > 0) epochStrip();
  const rows = [throughputRow(), storageRow(), waitRow(), cpuRow(), gpuRow()];
  const known = rows.filter((row) => !row.lack);
  for (const row of known) timelineRow({ ...row, hasAxis: row === known.at(-1) });
  for (const { title, lack } of rows.filter((row) => row.lack))
    section.append(note(element("b", {}, `${title}: unknown`), ` (${lack}).`));
  if (known.length === 0) return;
  const step = data.log?.is_binned
    ? "The steps are those of Darshan's heatmap."
    : `The finest step is ${secondsText(timeline.bin_seconds, true)}.`;
  section.append(note(`Time counts from the job's start. ${step}`));
  if (data.totals.untimed_bytes_read > 0 && !data.log?.is_binned)
    section.append(
      note(
        `The charts leave out ${bytes(data.totals.untimed_bytes_read)} of reads, of which the ` +
          `${INPUT} has totals but no times.`,
      ),
    );
  if (data.epochs.count > data.epochs.list.length)
    section.append(note(`Only the first ${count(data.epochs.list.length)} epochs are marked.`));
}
