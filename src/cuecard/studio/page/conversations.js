// Stored conversations, newest first.
import { api, studio } from "./api.js";
import { fill, h } from "./dom.js";
import { OUTCOMES, stamp } from "./format.js";
import { button, empty, link, page, segments, tag } from "./ui.js";

const PAGE = 50;

export async function conversations(filters) {
  const results = h("div");
  const load = async () => {
    const asked = filters;
    const table = await listing(asked);
    if (asked === filters) fill(results, table);
  };
  const choose = (outcome) => {
    filters = { ...filters, outcome };
    history.replaceState(null, "", link("conversations", filters));
    load();
  };
  const id = h("input", { type: "search", "aria-label": "Open by id", placeholder: "Open by id", required: true });
  const onsubmit = async (event) => {
    event.preventDefault();
    await api(`/conversations/${encodeURIComponent(id.value.trim())}`);
    location.hash = link("talk", { id: id.value.trim() });
  };
  const place = filters.stuck ? ["Last not understood at ", filters.stuck] : filters.node && ["At ", filters.node];
  await load();
  return page("Conversations", "Everything in the store, newest first.",
    h("div.controls", {}, segments("Outcome", { "": "All", ...OUTCOMES }, filters.outcome ?? "", choose), h("form", { onsubmit }, id)),
    place && h("p.filter", {}, place[0], h("code", {}, place[1]), " ", h("a", { href: "#conversations" }, "Show all")),
    results,
  );
}

async function listing(filters) {
  const body = h("tbody");
  let after;
  const extend = async () => {
    const found = await api("/conversations", { ...filters, after, limit: PAGE });
    const openings = found.length ? await studio("openings", { id: found.map(({ id }) => id) }) : [];
    const rows = found.map((summary, at) => row(summary, openings[at]));
    body.append(...rows);
    [after, more.hidden] = [found.at(-1)?.id, found.length < PAGE];
    return rows;
  };
  const more = button("Show more", async () => {
    more.disabled = true;
    const rows = await extend().finally(() => (more.disabled = false));
    rows[0]?.querySelector("a").focus();
  });
  if (!(await extend()).length) return empty("No conversations", "None in the store match this.");
  const head = h("tr", {}, ["First words", "Outcome", "Last at", "Started"].map((name) => h("th", { scope: "col" }, name)));
  return [h("table.card.listing", {}, h("thead", {}, head), body), h("div.more", {}, more)];
}

const row = ({ id, outcome, node, field, started }, opening) =>
  h("tr", {},
    h("td", {}, h(opening ? "a" : "a.faint", { href: link("talk", { id }) }, opening ?? "Said nothing"), h("p.id", {}, id)),
    h("td", {}, tag(OUTCOMES[outcome], outcome)),
    h("td", {}, node && h("code", {}, [node, field].filter(Boolean).join("."))),
    h("td.faint", {}, stamp(started)),
  );
