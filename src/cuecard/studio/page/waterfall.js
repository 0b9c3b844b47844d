// Where a turn's time went.
import { h } from "./dom.js";
import { duration } from "./format.js";

export function waterfall({ spans, jobs }) {
  const finished = jobs.filter(({ status }) => status !== "started");
  const rows = [
    ...spans.map((span) => ({ ...span, kind: span.name })),
    ...finished.map((job) => ({ ...job, name: job.task, kind: "job" })),
  ].sort((a, b) => a.start - b.start);
  if (!rows.length) return null;
  const origin = rows[0].start;
  const total = Math.max(...rows.map(({ start, seconds }) => start + seconds)) - origin;
  const row = (name, bar, seconds) =>
    h("tr", {}, h("th", { scope: "row", title: name }, name), h("td", {}, bar), h("td", {}, duration(seconds)));
  const bars = rows.map(({ name, kind, start, seconds }) => {
    const bar = h("div.bar", { "data-tone": kind });
    bar.style.marginLeft = `min(${(100 * (start - origin)) / total}%, 100% - 3px)`;
    bar.style.width = `${(100 * seconds) / total}%`;
    return row(name, bar, seconds);
  });
  return h("table.waterfall", {}, h("tbody", {}, bars), h("tfoot", {}, row("in all", null, total)));
}
