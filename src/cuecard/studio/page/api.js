// Requests as the operator. If the server has a key, it is asked for once and kept as long as the tab.
import { h } from "./dom.js";
import { kept, request } from "./line.js";
import { ask } from "./ui.js";

export const base = new URL("..", import.meta.url).href.slice(0, -1);
const key = kept("cuecard key");
let asking = null;

// `query` leaves out what is empty, and repeats a name for each item of a list.
export async function api(path, query = {}, body = undefined) {
  const pairs = Object.entries(query).flatMap(([name, value]) => [value].flat().map((one) => [name, one]));
  const search = new URLSearchParams(pairs.filter(([, value]) => (value ?? "") !== ""));
  try {
    return await request(`${base}${path}?${search}`, key.get(), body);
  } catch (error) {
    if (error.status !== 401) throw error;
    await (asking ??= askForKey().finally(() => (asking = null)));
    return api(path, query, body);
  }
}

export const studio = (path, query, body) => api(`/studio/api/${path}`, query, body);

function askForKey() {
  const input = h("input", { type: "password", required: true, pattern: "[ -~]+", autocomplete: "current-password" });
  return ask({
    title: "This studio needs its key",
    body: [h("p", {}, "It is the value of ", h("code", {}, "CUECARD_KEY"), " on the server."), h("label", {}, "Key", input)],
    action: "Unlock",
    required: true,
    async submit() {
      await request(`${base}/studio/api/status`, input.value.trim()).catch((error) => {
        throw error.status === 401 ? new Error("That is not the key.") : error;
      });
      key.set(input.value.trim());
    },
  });
}
