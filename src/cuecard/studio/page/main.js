// The frame: which view shows, and what the server has to report.
import { studio } from "./api.js";
import { conversations } from "./conversations.js";
import { fill, h, iconButton } from "./dom.js";
import { insights } from "./insights.js";
import { kept } from "./line.js";
import { countPending, pending } from "./pending.js";
import { Talk } from "./talk.js";
import { block, empty, toast } from "./ui.js";

const HEARTBEAT = 1000; // ms
const PAGES = new Map(Object.entries({ conversations, insights, pending }));
const [main, trouble] = [document.querySelector("main"), document.getElementById("trouble")];
const [talk, other] = [new Talk(), h("div.scroller")];
let known = {};

async function route() {
  const { hash } = location;
  const [name, search] = hash.slice(1).split("?");
  const [view, query] = [PAGES.get(name), Object.fromEntries(new URLSearchParams(search))];
  for (const tab of document.querySelectorAll("nav a")) {
    tab.ariaCurrent = tab.hash === (view ? `#${name}` : "#talk") ? "page" : null;
  }
  [talk.element.hidden, other.hidden] = [Boolean(view), !view];
  fill(other);
  if (view !== pending) countPending();
  if (!view) return talk.open(query.id);
  const content = await view(query).catch((error) => empty("This could not be loaded", error.message));
  if (hash === location.hash) fill(other, content);
}

async function beat() {
  const status = await studio("status", { conversation: talk.id }).catch((error) => ({ ...known, away: error.message }));
  const before = known;
  known = status;
  if (status.away !== before.away || status.error !== before.error) report(status);
  if (status.away) return;
  if (status.version !== before.version) {
    document.getElementById("name").textContent = status.name;
    document.title = `${status.name} · Cuecard studio`;
    await Promise.all([talk.load(status), before.version ? toast("Reloaded the agent") : route()]);
  }
  talk.saw(status.number);
}

function report({ away, error }) {
  if (away) return fill(trouble, h("p", {}, h("b", {}, away), " Trying again."));
  const heading = h("p", {}, h("b", {}, "The agent did not reload."), " The last version that worked is still running.");
  fill(trouble, error && [heading, block(error, "The error")]);
}

function themeSwitch() {
  const [root, chosen] = [document.documentElement, kept("cuecard theme")];
  root.style.colorScheme = chosen.get() ?? "";
  return iconButton("Switch between light and dark", "M20 14.5A8 8 0 0 1 9.5 4 8 8 0 1 0 20 14.5z", () => {
    const dark = chosen.get() ? chosen.get() === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    chosen.set(dark ? "light" : "dark");
    root.style.colorScheme = chosen.get();
  });
}

function showFailure(event) {
  toast(event.reason.message);
}

document.querySelector(".top").append(themeSwitch());
fill(main, talk.element, other);
addEventListener("hashchange", route);
addEventListener("unhandledrejection", showFailure);
while (true) {
  if (!document.hidden || !known.version) await beat().catch((reason) => showFailure({ reason }));
  await new Promise((done) => setTimeout(done, HEARTBEAT));
}
