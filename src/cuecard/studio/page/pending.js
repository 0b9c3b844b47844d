// What needs a person: approvals, and commits whose outcome is unknown.
import { api } from "./api.js";
import { fill, h } from "./dom.js";
import { readable, stamp, typed } from "./format.js";
import { ask, button, empty, link, page, pairs, tag, toast } from "./ui.js";

export async function countPending() {
  const found = await api("/pending");
  document.getElementById("count").textContent = found.waits.length + found.unsettled.length || "";
  return found;
}

export async function pending() {
  const results = h("div.panels", { tabindex: -1 });
  const load = async () => {
    const { waits, unsettled } = await countPending();
    const cards = [...waits.map((one) => wait(one, send)), ...unsettled.map((one) => doubt(one, send))];
    fill(results, cards.length ? cards : empty("Nothing needs a person", "Approvals, and commits whose outcome is unknown, appear here."));
  };
  const send = async (path, body, done) => {
    try {
      await api(path, {}, body);
      toast(done);
    } finally {
      await load();
      results.focus();
    }
  };
  await load();
  return page("Pending", "What is waiting for a person.", button("Refresh", load), results);
}

const card = (name, kind, conversation, when, values, actions) =>
  h("section.card", { "aria-label": name },
    h("h3", {}, h("code", {}, name), kind),
    h("p.faint", {}, h("a", { href: link("talk", { id: conversation }) }, conversation), when && ` · ${when}`),
    pairs(Object.entries(values).map(([field, value]) => [field, readable(value)])),
    h("footer", {}, actions),
  );

function wait({ conversation, name, id, state, deadline }, send) {
  const path = `/conversations/${encodeURIComponent(conversation)}/signals/${encodeURIComponent(name)}`;
  const answer = (value) => send(path, { value, wait_id: id }, "The answer was sent");
  const other = () => {
    const input = h("input", { required: true });
    const body = h("label", {}, "The value, as JSON or plain text", input);
    ask({ title: `Answer ${name}`, body, action: "Send", submit: () => answer(typed(input.value)) });
  };
  return card(name, tag("Waiting", "open"), conversation, deadline && `until ${stamp(deadline)}`, state, [
    button("Approve", () => answer(true), "primary"), button("Decline", () => answer(false)), button("Another answer…", other),
  ]);
}

function doubt({ conversation, key, task, arguments: given, at }, send) {
  const settle = (happened) => () => send(`/commits/${encodeURIComponent(key)}/outcome`, { happened }, "The outcome was recorded");
  return card(task, tag("Outcome unknown", "transferred"), conversation, stamp(at), { ...given, "job key": key }, [
    button("It happened", settle(true)), button("It did not happen", settle(false)),
  ]);
}
