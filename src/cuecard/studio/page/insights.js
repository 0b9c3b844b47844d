// How conversations end, and where callers get stuck or leave.
import { studio } from "./api.js";
import { fill, h } from "./dom.js";
import { OUTCOMES, count, percent } from "./format.js";
import { empty, link, page, segments } from "./ui.js";

const RANGES = { 1000: "Last 1,000", 10000: "10,000", 100000: "100,000" };
const MOST = 8; // places in a ranking

export async function insights() {
  const results = h("div");
  const load = async (latest) => fill(results, report(await studio("tally", { latest })));
  await load(1000);
  return page("Insights", "How conversations end, and where they go wrong.", segments("Conversations", RANGES, "1000", load), results);
}

const sum = (rows) => rows.reduce((total, row) => total + row.count, 0);

function report(rows) {
  const total = sum(rows);
  if (!total) return empty("No conversations yet", "Talk to the agent, or point the studio at a store with --store.");
  const ending = (outcome) => rows.filter((row) => row.outcome === outcome);
  const byNode = (outcome) => ranking(ending(outcome), "node", outcome, { outcome });
  const figures = Object.entries(OUTCOMES).map(([outcome, label]) =>
    h("a.card.figure", { href: link("conversations", { outcome }), "data-tone": outcome },
      h("span", {}, label), h("b", {}, percent(sum(ending(outcome)) / total)), h("span.faint", {}, `${count(sum(ending(outcome)))} of ${count(total)}`),
    ),
  );
  const panel = (title, about, content) => h("section.card", { "aria-label": title }, h("h3", {}, title), h("p.faint", {}, about), content);
  return [
    h("div.figures", {}, figures),
    h("div.panels", {},
      panel("Where callers get stuck", "The last place where each was not understood, or was turned down.", ranking(rows.filter((row) => row.stuck), "stuck", "transferred", {})),
      panel("Where callers leave", "They hung up or fell silent before they were done.", byNode("left")),
      panel("Where a person takes over", "Transfers that a node made, or that a caller asked for.", byNode("transferred")),
      panel("Where open conversations stand", "A chat that is closed with no goodbye stays here.", byNode("open")),
    ),
  ];
}

function ranking(rows, by, tone, filters) {
  const groups = [...Map.groupBy(rows, (row) => row[by])].sort(([, a], [, b]) => sum(b) - sum(a));
  if (!groups.length) return h("p.none", {}, "None");
  const items = groups.slice(0, MOST).map(([place, group]) => {
    const fields = by === "node" ? [...new Set(group.map(({ field }) => field).filter(Boolean))] : [];
    const bar = h("div.bar", { "data-tone": tone });
    bar.style.width = `${(100 * sum(group)) / sum(groups[0][1])}%`;
    const label = h("span", {}, place ? h("code", {}, place) : "Outside any flow", fields.length > 0 && h("span.faint", {}, ` asking ${fields.slice(0, 3).join(", ")}`));
    const href = link("conversations", place ? { ...filters, [by]: place } : filters);
    return h("li", {}, h("a", { href }, label, h("b", {}, count(sum(group))), bar));
  });
  return h("ol.ranking", {}, items);
}
