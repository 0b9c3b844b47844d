// A button that joins the conversation by voice. Spoken turns then arrive like typed ones.
import { iconButton } from "./dom.js";

const OUTLINE = "M12 3a3 3 0 0 0-3 3v5a3 3 0 0 0 6 0V6a3 3 0 0 0-3-3zM6 11a6 6 0 0 0 12 0M12 17v4";

export class Microphone {
  #call = null; // a promise, because joining takes a while

  constructor(ticket) {
    this.element = iconButton("Microphone", OUTLINE, () => (this.#call ? this.stop() : this.#start(ticket())));
    this.element.hidden = true;
    this.#set(null);
  }

  stop() {
    this.#call?.then((call) => call.stop(), () => {});
    this.#set(null);
  }

  async #start(ticket) {
    const onEnd = () => this.#call === call && this.#set(null);
    const call = import(`${ticket.base}/voice.js`).then(({ startCall }) => startCall({ ...ticket, onEnd }));
    this.#set(call);
    this.element.ariaBusy = "true";
    try {
      await call;
    } catch (error) {
      onEnd();
      throw new Error(`The call did not start: ${error.message}`);
    } finally {
      this.element.ariaBusy = null;
    }
  }

  #set(call) {
    this.#call = call;
    this.element.ariaPressed = Boolean(call);
  }
}
