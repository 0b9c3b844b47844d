// A call, with its transcript.
import { startCall } from "../voice.js";

const base = new URL("..", import.meta.url).href.slice(0, -1);
const [log, status, button] = ["ol", "p", "button"].map((tag) => document.querySelector(tag));
let call = null;

async function request(method, path, token, body) {
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  const response = await fetch(`${base}/conversations${path}`, { method, headers, body: JSON.stringify(body), keepalive: true });
  if (response.status === 401 && !token) return request(method, path, prompt("The server's key") || "-", body);
  if (!response.ok) throw new Error((await response.json()).detail);
  return response.status === 204 ? null : response.json();
}

function show(transcript) {
  const lines = transcript.flatMap(({ heard, said }) => [["caller", heard], ["agent", said]]).filter(([, text]) => text);
  lines.forEach(([className, textContent], place) => {
    const item = log.children[place] ?? log.appendChild(document.createElement("li"));
    if (item.textContent !== textContent) Object.assign(item, { className, textContent });
  });
  log.scrollTop = log.scrollHeight;
}

function setCall(next, text) {
  call = next;
  status.textContent = text;
  button.textContent = call ? "Hang up" : "Call";
  button.classList.toggle("on", Boolean(call));
  button.disabled = false;
}

async function dial() {
  log.replaceChildren();
  const caller = new URLSearchParams(location.search).get("caller")?.replace(/^ /, "+");
  const { id, token, message } = await request("POST", "", null, { caller });
  show([{ said: message }]);
  const events = new EventSource(`${base}/conversations/${id}/events?token=${token}`);
  let transfer = null;
  events.onmessage = async ({ data }) => {
    ({ transfer } = JSON.parse(data));
    show(await request("GET", `/${id}/transcript`, token));
  };
  function onEnd() {
    events.close();
    setCall(null, transfer ? `On a phone, you would now be put through to ${transfer}.` : "The call has ended.");
    request("POST", `/${id}/hang-up`, token).catch(() => {});
  }
  setCall(await startCall({ base, id, token, onEnd }), "On the call.");
}

button.onclick = () => {
  if (call) return call.stop();
  button.disabled = true;
  status.textContent = "Calling…";
  dial().catch((error) => setCall(null, `The call did not start: ${error.message}`));
};
