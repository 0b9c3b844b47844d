// The transcript, in which a turn can be picked, and the means to add to it.
import { composer, fill, h, iconButton } from "./dom.js";
import { EVENTS, HIDDEN } from "./format.js";
import { Microphone } from "./microphone.js";
import { button, link } from "./ui.js";

export class Chat {
  #on; #joined; #private; #announced; #composer; #microphone;
  #title = h("p.id");
  #earlier = h("div.earlier");
  #turns = h("ol", { role: "listbox", "aria-label": "Turns. The arrow keys step through them." });
  #expected = h("div.expected");
  #log = h("div.log", {}, this.#earlier, this.#turns, this.#expected);
  #note = h("div.note");
  #announcer = h("p.unseen", { role: "status" });

  constructor(on) {
    this.#on = on;
    this.#microphone = new Microphone(on.ticket);
    this.#composer = composer(on.say, this.#microphone.element);
    this.#composer.element.hidden = true;
    this.#turns.onkeydown = (event) => this.#step(event);
    new ResizeObserver(() => this.#turns.classList.contains("stepping") || this.#scroll()).observe(this.#log);
    this.element = h("section.pane.chat", { "aria-label": "Chat" },
      h("header", {},
        h("div", {}, h("h2", {}, "Conversation"), this.#title),
        iconButton("Call from a number", "M6 4h3l2 5-2 1.5a11 11 0 0 0 4.5 4.5L15 13l5 2v3a2 2 0 0 1-2 2A15 15 0 0 1 4 6a2 2 0 0 1 2-2z", on.callFrom),
        iconButton("Save as a test", "M9 4h6M10 4v6l-5 8.5A1 1 0 0 0 6 20h12a1 1 0 0 0 1-1.5L14 10V4M7.5 15h9", on.save),
        button("New", on.start),
      ),
      this.#log, this.#note, this.#composer.element, this.#announcer,
    );
  }

  set hasVoice(available) {
    this.#microphone.element.hidden = !available;
  }

  focus() {
    this.#composer.focus();
  }

  reset(id, joined) {
    this.#joined = joined;
    this.#title.textContent = this.#title.title = id;
    this.#composer.element.hidden = true;
    this.#microphone.stop();
    for (const part of [this.#earlier, this.#turns, this.#expected, this.#note]) fill(part);
  }

  // Shows words at once, until the function that it gives is called. History then has them, less any secret.
  expect(text) {
    const bubble = this.#expected.appendChild(h("p.caller", { dir: "auto" }, this.#private ? HIDDEN : text));
    this.#scroll();
    return () => bubble.remove();
  }

  update(from, view, following) {
    const [old, focused] = [this.#turns.children[from], this.element.contains(document.activeElement)];
    const fresh = view.turns.map((turn, offset) => {
      const item = (!offset && old) || h("li.turn", { role: "option", tabindex: -1, onclick: () => this.#on.select(from + offset) });
      if (item !== old && turn.heard !== null) this.#expected.firstChild?.remove();
      return fill(item, bubbles(turn));
    });
    this.#turns.append(...fresh.filter((item) => item !== old));
    if (view.earlier.length) fill(this.#earlier, view.earlier.map((turn) => h("div.turn", {}, bubbles(turn))));
    this.#title.textContent = [this.#title.title, view.caller].filter(Boolean).join(" · ");
    this.#composer.element.hidden = view.ended || !this.#joined;
    this.#composer.offer(view.suggestions);
    this.#private = view.private;
    this.#announce(view.turns.at(-1).said.at(-1) ?? "");
    fill(this.#note, this.#notes(view));
    if (focused && view.ended && !this.#turns.contains(document.activeElement)) this.#note.querySelector("button").focus();
    if (following) this.#scroll();
  }

  mark(index, stepping) {
    const [before, item] = [this.#turns.querySelector("[aria-selected=true]"), this.#turns.children[index]];
    this.#turns.classList.toggle("stepping", stepping);
    if (before === item) return;
    if (before) Object.assign(before, { ariaSelected: null, tabIndex: -1 });
    Object.assign(item, { ariaSelected: "true", tabIndex: 0 });
    item.scrollIntoView({ block: "nearest" });
  }

  // From history, and not from the caller's own reply, in which a node may have put a secret.
  #announce(text) {
    const turn = this.#turns.children.length;
    if (this.#announced !== `${turn} ${text}`) fill(this.#announcer, text);
    this.#announced = `${turn} ${text}`;
  }

  #notes({ ended, transfer, origin, rehearsal }) {
    const over = transfer ? `Transferred to ${transfer}.` : "The conversation has ended.";
    return [
      origin && h("p", {}, "A fork of ", h("a", { href: link("talk", { id: origin }) }, origin), rehearsal ? ". It makes no new writes." : ". Its writes are real."),
      ended && h("div", {}, h("p", {}, over), button("Start another", this.#on.start)),
      !ended && !this.#joined && h("div", {}, h("p", {}, "You are reading along."), button("Speak as the caller", this.#on.join)),
    ];
  }

  #step(event) {
    const items = [...this.#turns.children];
    const at = items.indexOf(event.target);
    const to = { ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: items.length - 1 }[event.key];
    if (!items[to]) return;
    event.preventDefault();
    this.#on.select(to);
    items[to].focus();
  }

  #scroll() {
    this.#log.scrollTop = this.#log.scrollHeight;
  }
}

function bubbles({ event, heard, said }) {
  const bubble = (who, text) => h(`p.${who}`, { dir: "auto" }, text);
  return [
    heard !== null && bubble("caller", heard),
    heard === null && event !== "opened" && h("p.event", {}, EVENTS[event] ?? event),
    said.map((text) => bubble("agent", text)),
  ];
}
