// All about one turn.
import { fill, h, iconButton } from "./dom.js";
import { marked, quoted } from "./evidence.js";
import { EVENTS, HIDDEN, count, readable } from "./format.js";
import { block, button, pairs, tag } from "./ui.js";
import { waterfall } from "./waterfall.js";

const READERS = {
  parser: "Read by the parsers alone",
  encoder: "Read by the parsers and the encoder",
  model: "Read by the fast model",
};

const MOST_EMPTY = 8; // fields, beyond which they are only counted

export class Inspector {
  #title = h("h2", {}, "Turn");
  #body = h("div.body", { tabindex: 0, role: "group", "aria-label": "Detail" });
  #shown; #back; #forward;
  #opened = new Set(["Model's reply"]); // folds stay as they were left, from turn to turn

  constructor(on) {
    this.#back = iconButton("Previous turn", "M14 6l-6 6 6 6", () => on.select(this.#shown.index - 1));
    this.#forward = iconButton("Next turn", "M10 6l6 6-6 6", () => on.select(this.#shown.index + 1));
    const fork = button("Fork here", () => on.fork(this.#shown.turn, this.#shown.detail));
    this.element = h("section.pane.inspector", { "aria-label": "Turn" },
      h("header", {}, h("div", {}, this.#title), this.#back, this.#forward, fork), this.#body);
  }

  show(turn, detail, index, length) {
    this.#shown = { turn, detail, index };
    this.#title.textContent = index ? `Turn ${index}` : "Opening";
    [this.#back.ariaDisabled, this.#forward.ariaDisabled] = [index === 0, index === length - 1];
    fill(this.#body,
      h("section.gist", {},
        h("p.words", { dir: "auto" }, turn.heard === null ? (EVENTS[turn.event] ?? turn.event) : marked(turn.heard, detail.changes.map(({ quote }) => quote))),
        turn.reader && h("p.reader", {}, tag(turn.reader), READERS[turn.reader]),
        length === 1 && h("p.reader", {}, "Each turn shows here: what it changed, which reader understood it, and where its time went."),
      ),
      part("Changed", detail.changes.map((one) => change(one, turn.heard))),
      part("Rejected", detail.rejected.map((one) => rejection(one, turn.heard))),
      part("Jobs", detail.jobs.map(job)),
      part("Latency", waterfall(detail)),
      part("Model", detail.calls.map((call) => this.#call(call))),
      part("State", detail.state.length && state(detail.state)),
      detail.card && h("section", {}, this.#fold("The card a model would see next", detail.card)),
      !detail.recorded && turn.heard !== null && h("section", {}, h("p.faint", {}, "Timings, jobs and model calls are kept only for recent turns that this studio served.")),
    );
  }

  #call({ purpose, messages, response, tokens_in, tokens_out }) {
    return h("div.item", {},
      h("p", {}, tag(purpose, "model"), h("span.faint", { title: "At four characters a token" }, `${count(tokens_in)} tokens in, ${count(tokens_out)} out (estimated)`)),
      messages.map(({ role, content }) => this.#fold(role === "system" ? "Instructions" : "Card", content)),
      response === null ? h("p.problem", {}, "It failed, or ran past its deadline.") : this.#fold("Model's reply", response),
    );
  }

  #fold(title, text) {
    const ontoggle = ({ target }) => this.#opened[target.open ? "add" : "delete"](title);
    return h("details", { open: this.#opened.has(title), ontoggle }, h("summary", {}, title), block(text, title));
  }
}

const part = (title, content) =>
  Boolean(content) && content.length !== 0 && h("section", { "aria-label": title }, h("h3", {}, title), content);

const shown = (value, tag = "span") =>
  h(value === null || value === HIDDEN ? `${tag}.faint` : tag, { title: JSON.stringify(value ?? null) }, readable(value));

const change = ({ field, value, before, why, quote }, words) =>
  h("div.item", {},
    h("p", {}, h("code", {}, field), before !== undefined && shown(before, "del"), value === null ? h("span.faint", {}, "cleared") : shown(value, "b")),
    h("p.faint", {}, quote ? h("span", {}, "from ", quoted(words, quote), ` · ${why}`) : why),
  );

const rejection = ({ field, quote, reason }, words) =>
  h("div.item", {}, h("p", {}, field && h("code", {}, field), quote && quoted(words, quote)), h("p.problem", {}, reason));

const job = ({ task, arguments: given, commit, status }) =>
  h("div.item", {},
    h("p", {}, h("code", {}, task), commit && tag("commit"), tag(status === "started" ? "running" : status)),
    pairs(Object.entries(given).map(([name, value]) => [name, shown(value)])),
  );

function state(fields) {
  const empty = fields.filter(({ value, asked }) => value === null && !asked);
  const listed = empty.length > MOST_EMPTY ? fields.filter((field) => !empty.includes(field)) : fields;
  return [
    pairs(listed.map(({ name, value, asked }) => [name, asked && value === null ? tag("being asked", "lit") : shown(value)])),
    listed !== fields && h("p.faint", {}, `${empty.length} other fields are empty.`),
  ];
}
