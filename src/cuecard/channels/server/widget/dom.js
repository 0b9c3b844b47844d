// Building elements. A string always becomes a text node, so nobody's words can become markup.

export function h(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  for (const [name, value] of Object.entries(properties)) {
    if (typeof value === "function") element[name] = value;
    else if (present(value)) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(present));
  return element;
}

const present = (value) => value !== undefined && value !== null && value !== false;

// A line drawing on a 24 by 24 grid.
export function icon(outline) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  svg.classList.add("icon");
  path.setAttribute("d", outline);
  return fill(svg, path);
}

export const iconButton = (label, outline, onclick) =>
  h("button.tool", { type: "button", "aria-label": label, title: label, onclick }, icon(outline));

// Quick replies over a text box. `say` rejects if the words were refused, and then they go back in the box.
export function composer(say, ...tools) {
  const input = h("input", { "aria-label": "Message", placeholder: "Type a message", maxlength: 2000, autocomplete: "off" });
  const replies = h("div.replies", { role: "group", "aria-label": "Quick replies" });
  const send = (text) => {
    input.focus();
    fill(replies);
    say(text).catch(() => (input.value ||= text));
  };
  const onsubmit = (event) => {
    event.preventDefault();
    const text = input.value.trim();
    input.value = "";
    if (text) send(text);
  };
  const button = h("button.send", { "aria-label": "Send" }, icon("M12 19V5M6 11l6-6 6 6"));
  let offered = "";
  return {
    element: h("div.composer", {}, replies, h("form", { onsubmit }, input, tools, button)),
    focus: () => input.focus(),
    offer(texts) {
      if (replies.firstChild && offered === texts.join("\n")) return; // One of them may have the focus.
      offered = texts.join("\n");
      fill(replies, texts.map((text) => h("button", { type: "button", onclick: () => send(text) }, text)));
    },
  };
}
