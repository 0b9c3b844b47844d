// What the studio asks before it acts on a conversation.
import { studio } from "./api.js";
import { fill, h } from "./dom.js";
import { readable } from "./format.js";
import { ask, block, button, toast } from "./ui.js";

export function askForCaller(caller, start) {
  const input = h("input", { type: "tel", value: caller, maxlength: 100, placeholder: "+12125550123" });
  return ask({
    title: "Call from a number",
    body: [
      h("p", {}, "Nodes see it as ", h("code", {}, "call.caller"), " in new conversations. Leave it empty to withhold it."),
      h("label", {}, "Phone number", input),
    ],
    action: "Start",
    submit: () => start(input.value.trim() || null),
  });
}

export function askToFork(id, turn, { state }, join) {
  const fields = state.filter(({ editable }) => editable);
  const inputs = fields.map(({ name, value }) => h("input", { name, placeholder: readable(value), autocomplete: "off" }));
  const writes = h("input", { type: "checkbox" });
  return ask({
    title: "Fork from this turn",
    body: [
      h("p", {}, "A new conversation goes on from here, and this one stays as it is.", inputs.length > 0 && " To change a value, type it as a caller would say it."),
      inputs.map((input) => h("label.beside", {}, h("code", {}, input.name), input)),
      h("label.check", {}, writes, h("span", {}, "Allow real writes", h("small", {}, "Without this, a new commit fails as unavailable. One that the original made is never repeated."))),
    ],
    action: "Fork",
    async submit() {
      const values = Object.fromEntries(inputs.map(({ name, value }) => [name, value.trim()]).filter(([, value]) => value));
      await join((await studio("fork", { id }, { at: turn.last, values, writes: writes.checked })).id);
    },
  });
}

export async function askToSave(id) {
  const name = h("input", { value: "a saved conversation", required: true, maxlength: 200 });
  const preview = block("", "The test");
  const write = async () => {
    const test = await studio("test", { id, name: name.value });
    fill(preview, test.script.trimEnd().split("\n").map(scriptLine));
    return test;
  };
  await write();
  name.onchange = () => name.value && write();
  const copy = async () => {
    await navigator.clipboard.writeText((await write()).script);
    copier.textContent = "Copied";
  };
  const copier = navigator.clipboard && button("Copy", copy);
  return ask({
    title: "Save as a test",
    body: [h("p", {}, "Tasks answer as they did here. Run it with ", h("code", {}, "cuecard test"), "."), h("label", {}, "Name", name), preview],
    action: "Download",
    extra: copier,
    async submit() {
      const { script, suffix } = await write();
      const download = name.value.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "_") + suffix;
      const href = URL.createObjectURL(new Blob([script]));
      h("a", { href, download }).click();
      URL.revokeObjectURL(href);
      toast(`Downloaded ${download}`);
    },
  });
}

function scriptLine(line) {
  const [, key = "", rest] = line.match(/^(\w+:)?(.*)/s);
  return h("span.line", { "data-key": key }, h("b", {}, key), `${rest}\n`);
}
