// Small parts that the views share.
import { h } from "./dom.js";

export const link = (view, query = {}) => `#${view}?${new URLSearchParams(query)}`;
export const tag = (text, tone = text) => h("span.tag", { "data-tone": tone }, text);
export const button = (label, onclick, kind = "plain") => h(`button.${kind}`, { type: "button", onclick }, label);
export const empty = (title, hint) => h("div.empty", {}, h("h3", {}, title), h("p", {}, hint));
export const block = (text, label) => h("pre", { tabindex: 0, role: "group", "aria-label": label }, text);

export const page = (title, about, controls, ...content) =>
  h("div.page", {}, h("header", {}, h("div", {}, h("h2", {}, title), h("p", {}, about)), controls), content);

export const pairs = (entries) =>
  h("dl.pairs", {}, entries.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))));

// One of a few. `options` maps values to labels.
export function segments(label, options, chosen, choose) {
  const buttons = Object.entries(options).map(([value, text]) => {
    const onclick = ({ target }) => {
      for (const one of buttons) one.ariaPressed = one === target;
      choose(value);
    };
    return h("button", { type: "button", "aria-pressed": String(value === chosen), onclick }, text);
  });
  return h("div.segments", { role: "group", "aria-label": label }, buttons);
}

let fading;
export function toast(text) {
  const element = document.getElementById("toast");
  element.textContent = text;
  clearTimeout(fading);
  fading = setTimeout(() => (element.textContent = ""), 2500 + 40 * text.length);
}

// A form in a dialog. It stays open, with the reason, for as long as `submit` throws.
// It gives whether it was submitted, once it has closed.
export function ask({ title, body, action, submit, extra, required = false }) {
  const problem = h("p.problem", { role: "alert" });
  const confirm = h("button.primary", {}, action);
  let busy = false;
  const onsubmit = async (event) => {
    event.preventDefault();
    if (busy) return;
    busy = true;
    try {
      await submit();
      dialog.close("done");
    } catch (error) {
      problem.textContent = error.message;
    }
    busy = false;
  };
  const footer = h("footer", {}, !required && button("Cancel", () => dialog.close()), extra, confirm);
  const dialog = h("dialog", { "aria-label": title }, h("form", { onsubmit }, h("h2", {}, title), body, problem, footer));
  document.body.appendChild(dialog).showModal();
  return new Promise((closed) => {
    dialog.onclose = () => {
      if (required && !dialog.returnValue) return dialog.showModal();
      dialog.remove();
      closed(Boolean(dialog.returnValue));
    };
  });
}
