// A conversation over a network that may fail: each turn is said once, and each reply arrives once, in order.

const PATIENCE = 35_000; // ms, a little over the server's own limit on a turn
const SOCKET_LAG = 1000;

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status; // 0 when no answer came
  }

  get passing() {
    return [0, 502, 503, 504].includes(this.status);
  }

  get gone() {
    return [401, 404].includes(this.status);
  }
}

// A GET, or with a body, a POST.
export async function request(url, credential, body) {
  const headers = {
    ...(credential && { Authorization: `Bearer ${credential}` }),
    ...(body && { "Content-Type": "application/json" }),
  };
  let response, text;
  try {
    const options = { method: body ? "POST" : "GET", headers, body: JSON.stringify(body), cache: "no-store" };
    response = await fetch(url, { ...options, signal: AbortSignal.timeout(PATIENCE) });
    text = await response.text();
  } catch {
    throw new Refusal(0, "The server cannot be reached.");
  }
  const data = text && response.headers.get("content-type")?.includes("json") ? JSON.parse(text) : text;
  if (!response.ok) throw new Refusal(response.status, data.detail ?? `The server answered ${response.status}.`);
  return data;
}

// A value that lasts as long as the tab. Where storage is forbidden, it lasts as long as the page.
export function kept(name) {
  let value = null;
  const quietly = (work) => {
    try {
      work();
    } catch {}
  };
  quietly(() => (value = JSON.parse(sessionStorage.getItem(name))));
  return {
    get: () => value,
    set(fresh) {
      value = fresh;
      quietly(() => sessionStorage.setItem(name, JSON.stringify(fresh)));
    },
  };
}

const backOff = (tries) =>
  new Promise((done) => setTimeout(done, Math.min(250 * 2 ** tries, 5000) * (0.5 + Math.random())));

export class Line {
  #url; #token; #after; #on; #socket;
  #closed = false;
  #queue = Promise.resolve();

  // `on` has reply(reply), connected(boolean) and gone().
  constructor({ base, id, token, after }, on) {
    this.#url = `${base}/conversations/${encodeURIComponent(id)}`;
    [this.#token, this.#after, this.#on] = [token, after, on];
    this.#follow();
  }

  say(text) {
    const id = crypto.getRandomValues(new Uint32Array(3)).join("-");
    const turn = { text, id, after: this.#after }; // as of now, though it may wait behind another
    const said = this.#queue.then(() => this.#deliver(turn));
    this.#queue = said.catch(() => {});
    return said;
  }

  hangUp() {
    return request(`${this.#url}/hang-up`, this.#token, {});
  }

  close() {
    this.#closed = true;
    this.#socket.close();
  }

  async #deliver(turn) {
    for (let tries = 0; !this.#closed; tries++) {
      try {
        const reply = await request(`${this.#url}/turns`, this.#token, turn);
        if (tries) this.#on.connected(true);
        // The socket has replies in order with unprompted ones, so this copy is only for when that fails.
        setTimeout(() => this.#receive(reply), this.#socket.readyState === WebSocket.OPEN ? SOCKET_LAG : 0);
        return;
      } catch (error) {
        if (!error.passing) throw error;
        this.#on.connected(false);
        await backOff(tries);
      }
    }
  }

  async #follow() {
    for (let tries = 0; !this.#closed; tries++) {
      const query = new URLSearchParams({ token: this.#token, after: this.#after });
      const socket = (this.#socket = new WebSocket(`${this.#url.replace(/^http/, "ws")}/socket?${query}`));
      socket.onopen = () => {
        tries = 0;
        this.#on.connected(true);
      };
      socket.onmessage = (event) => this.#receive(JSON.parse(event.data));
      await new Promise((closed) => (socket.onclose = closed));
      await backOff(tries);
      if (!this.#closed) await this.#diagnose();
    }
  }

  // A browser does not tell why a socket was refused.
  async #diagnose() {
    const refusal = await request(this.#url, this.#token).then(() => null, (error) => error);
    if (this.#closed) return;
    if (!refusal?.gone) return this.#on.connected(!refusal);
    this.close();
    this.#on.gone();
  }

  #receive(reply) {
    if (this.#closed) return;
    const known = reply.number <= this.#after;
    this.#after = Math.max(this.#after, reply.number);
    if (reply.ended) this.close();
    if (!known || reply.ended) this.#on.reply(known ? { ...reply, message: "" } : reply);
  }
}
