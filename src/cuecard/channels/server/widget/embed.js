// Puts the widget on the page that loaded this script.
import { kept } from "./line.js";
import { Panel } from "./panel.js";
import { Visit } from "./visit.js";

export function embed({ name, css }) {
  const script = document.currentScript;
  const base = new URL(".", script.src).href.slice(0, -1);
  const mount = () => {
    if (document.querySelector("cuecard-chat")) return;
    const wasOpen = kept(`cuecard ${base} open`);
    let begun = false;
    const panel = new Panel(script.dataset.title ?? name, {
      say: (text) => visit.say(text),
      begin: () => visit.begin(),
      end: () => visit.end(),
      // A visitor who never opens it costs the server no conversation.
      toggled(open) {
        wasOpen.set(open);
        if (open && !begun) visit.begin();
        begun ||= open;
      },
    });
    const visit = new Visit(base, panel);
    const root = document.body.appendChild(document.createElement("cuecard-chat")).attachShadow({ mode: "open" });
    const sheet = new CSSStyleSheet(); // Unlike a style element, it needs nothing of the page's security policy.
    sheet.replaceSync(css);
    root.adoptedStyleSheets = [sheet];
    root.append(panel.element);
    if (wasOpen.get()) panel.show(true, { focus: false });
  };
  if (document.body) mount();
  else document.addEventListener("DOMContentLoaded", mount);
}
