// A visitor's conversation: starting it, and finding it again after the page reloads.
import { Line, Refusal, kept, request } from "./line.js";

const TRANSCRIPT_PAGE = 1000; // checkpoints

export class Visit {
  #base; #panel; #ticket; #line;

  constructor(base, panel) {
    [this.#base, this.#panel] = [base, panel];
    // Only the id and the token are kept. What was typed may be sensitive.
    this.#ticket = kept(`cuecard ${base}`);
  }

  async begin() {
    this.#line?.close();
    this.#panel.reset();
    try {
      if (!(this.#ticket.get() && (await this.#resume()))) await this.#start();
    } catch (error) {
      this.#panel.finish(await this.#explain(error), "Try again");
    }
  }

  async say(text) {
    const takeBack = this.#panel.heard(text);
    try {
      await this.#line.say(text);
    } catch (error) {
      takeBack(error.message);
      if (error.gone) this.#over("This chat has expired.");
      throw error;
    }
  }

  async end() {
    try {
      await this.#line.hangUp();
      this.#over("This chat has ended.");
    } catch (error) {
      this.#panel.notice(error.message);
    }
  }

  async #start() {
    const reply = await request(`${this.#base}/conversations`, null, {});
    this.#ticket.set({ id: reply.id, token: reply.token });
    this.#follow(reply.number, reply);
  }

  async #resume() {
    const { id, token } = this.#ticket.get();
    const read = (path) => request(`${this.#base}/conversations/${id}${path}`, token);
    try {
      const [now, exchanges] = [await read(""), []];
      for (let first = 0; first <= now.number; first += TRANSCRIPT_PAGE) {
        exchanges.push(...(await read(`/transcript?first=${first}`)));
      }
      this.#panel.restore(exchanges);
      this.#follow(exchanges.at(-1)?.number ?? -1, { ...now, message: "" });
      return true;
    } catch (error) {
      if (error.gone) return false;
      throw error;
    }
  }

  #follow(after, latest) {
    const reply = (one) => {
      this.#panel.said(one.message, one.suggestions);
      if (one.ended) this.#over(one.transfer ? "To go on, please contact " : "This chat has ended.", one.transfer);
    };
    this.#line = new Line({ base: this.#base, ...this.#ticket.get(), after }, {
      reply,
      connected: (up) => this.#panel.notice(up ? "" : "Reconnecting…"),
      gone: () => this.#over("This chat has expired."),
    });
    reply(latest);
  }

  #over(words, contact) {
    this.#line.close();
    this.#ticket.set(null);
    this.#panel.finish(words, "Start a new chat", contact);
  }

  async #explain(error) {
    if (!(error instanceof Refusal)) throw error;
    const unwelcome = error.status === 401 || (error.status === 0 && (await isUp(this.#base)));
    if (!unwelcome) return error.message;
    const { origin } = location;
    const words = origin.startsWith("http")
      ? `This chat is not set up for ${origin}. Its server needs the option --origin ${origin}`
      : "This chat works only on a page that is served over HTTP, at an origin that its server allows with --origin.";
    console.error(`Cuecard: ${words}`);
    return words;
  }
}

// To fetch(), a forbidden origin looks like an outage. A script loads from any origin, but only if the server is up.
function isUp(base) {
  return new Promise((answer) => {
    const probe = document.createElement("script");
    probe.onload = probe.onerror = (event) => {
      probe.remove();
      answer(event.type === "load");
    };
    probe.src = `${base}/widget.js?at=${Date.now()}`;
    document.head.append(probe);
  }).catch(() => false);
}
