// What the visitor sees: a button in the corner, and the chat that it opens.
import { composer, fill, h, icon, iconButton } from "./dom.js";

const BUBBLE = "M12 4c-5 0-9 3.3-9 7.5 0 2.1 1 4 2.7 5.3L5 20.5l4.2-1.8c.9.2 1.8.3 2.8.3 5 0 9-3.3 9-7.5S17 4 12 4z";

export class Panel {
  #name; #on; #launcher; #dialog; #log; #status; #composer; #ending; #end;

  // `on` has say(text), begin(), end() and toggled(open).
  constructor(name, on) {
    [this.#name, this.#on] = [name, on];
    const onclick = () => this.show(true);
    this.#launcher = h("button.launcher", { "aria-label": `Chat with ${name}`, "aria-haspopup": "dialog", onclick }, icon(BUBBLE));
    this.#log = h("div.log", { role: "log", "aria-label": "Messages", tabindex: 0 });
    this.#status = h("p.status", { role: "status" });
    this.#ending = h("div.ending", { role: "alert" });
    this.#end = h("button.end", { onclick: on.end }, "End chat");
    this.#composer = composer(on.say);
    const onkeydown = (event) => {
      event.stopPropagation(); // Typing here is not one of the page's shortcuts.
      if (event.key === "Escape" && !event.isComposing) this.show(false);
    };
    this.#dialog = h("section.panel", { role: "dialog", "aria-label": name, hidden: true, tabindex: -1, onkeydown },
      h("header", {}, h("h2", {}, name), this.#end, iconButton("Minimise", "M6 9l6 6 6-6", () => this.show(false))),
      this.#log, this.#status, this.#ending, this.#composer.element,
    );
    this.element = h("div.widget", {}, this.#launcher, this.#dialog);
  }

  show(open, { focus = true } = {}) {
    [this.#dialog.hidden, this.#launcher.hidden] = [!open, open];
    this.#unread(false);
    this.#scroll();
    this.#on.toggled(open);
    if (!focus) return;
    (open ? this.#dialog : this.#launcher).focus();
    if (open) this.#composer.focus();
  }

  reset() {
    fill(this.#log).classList.add("waiting");
    this.#talking(false);
  }

  restore(exchanges) {
    for (const { heard, said } of exchanges) {
      if (heard) this.#bubble("caller", heard);
      if (said) this.#bubble("agent", said);
    }
  }

  // Gives a function that takes the words back, with the reason.
  heard(text) {
    const bubble = this.#bubble("caller", text);
    this.#log.classList.add("waiting");
    this.notice("");
    this.#scroll();
    return (reason) => {
      bubble.remove();
      this.#log.classList.remove("waiting");
      this.notice(reason);
    };
  }

  said(text, suggestions) {
    if (text) this.#bubble("agent", text);
    if (text && this.#dialog.hidden) this.#unread(true);
    if (this.#composer.element.hidden) this.#talking(true);
    this.#log.classList.remove("waiting");
    this.#composer.offer(suggestions);
    this.#scroll();
  }

  notice(text) {
    this.#status.textContent = text;
  }

  finish(words, action, contact) {
    const focused = this.#dialog.matches(":focus-within");
    const link = /^\+\d+$/.test(contact) ? h("a", { href: `tel:${contact}` }, contact) : contact;
    const button = h("button", { onclick: this.#on.begin }, action);
    this.#log.classList.remove("waiting");
    this.#talking(false);
    fill(this.#ending, h("p", {}, words, link), button);
    this.#scroll();
    if (focused) button.focus();
  }

  // The focus stays in the panel when the control that had it goes.
  #talking(on) {
    const focused = this.#dialog.matches(":focus-within");
    this.#composer.element.hidden = this.#end.hidden = !on;
    fill(this.#ending);
    this.notice("");
    if (focused) (on ? this.#composer : this.#dialog).focus();
  }

  #bubble(who, text) {
    const speaker = h("span.unseen", {}, who === "caller" ? "You: " : `${this.#name}: `);
    return this.#log.appendChild(h(`p.${who}`, {}, speaker, h("bdi", {}, text)));
  }

  #unread(any) {
    this.#launcher.classList.toggle("unread", any);
    this.#launcher.setAttribute("aria-label", `Chat with ${this.#name}${any ? ", new message" : ""}`);
  }

  #scroll() {
    this.#log.scrollTop = this.#log.scrollHeight;
  }
}
