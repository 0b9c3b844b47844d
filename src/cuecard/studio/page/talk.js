// One conversation, beside its graph and the detail of one of its turns.
import { api, base, studio } from "./api.js";
import { Chat } from "./chat.js";
import { askForCaller, askToFork, askToSave } from "./dialogs.js";
import { h } from "./dom.js";
import { GraphView } from "./graph.js";
import { Inspector } from "./inspector.js";
import { Line, kept } from "./line.js";
import { countPending } from "./pending.js";
import { link, segments, toast } from "./ui.js";

const PANES = { chat: "Chat", graph: "Graph", turn: "Turn" }; // one at a time, where the window is narrow

export class Talk {
  id = null;
  #turns = [];
  #selected = null; // the index of a turn, or null to follow the latest
  #line = null; // null while a conversation is only being read
  #switcher = segments("Pane", PANES, "chat", (pane) => (this.element.dataset.pane = pane));
  #pending = 0; // what this conversation needs of a person
  #reading = Promise.resolve();
  #memory = kept("cuecard talk"); // the last id and caller, and tokens of the conversations that this tab holds

  // A dialog that closes gives the focus back to its button, but by then there is a new conversation to type in.
  #resume = (started) => {
    if (!started) return;
    this.#switcher.firstChild.click();
    this.#chat.focus();
  };

  #graph = new GraphView();
  #chat = new Chat({
    say: (text) => this.#say(text),
    select: (index) => this.#select(index),
    start: () => this.#start({ caller: this.#remembered.caller }),
    join: () => this.#start({ id: this.id }),
    save: () => askToSave(this.id),
    callFrom: () => askForCaller(this.#remembered.caller, (caller) => this.#callFrom(caller)).then(this.#resume),
    ticket: () => ({ base, id: this.id, token: this.#remembered.tokens[this.id] }),
  });
  #inspector = new Inspector({
    select: (index) => this.#select(index),
    fork: (turn, detail) => askToFork(this.id, turn, detail, (id) => this.#start({ id })).then(this.#resume),
  });

  constructor() {
    this.element = h("div.talk", { "data-pane": "chat" }, this.#switcher, this.#chat.element, this.#graph.element, this.#inspector.element);
  }

  get #remembered() {
    return this.#memory.get() ?? { tokens: {} };
  }

  #remember(changes) {
    this.#memory.set({ ...this.#remembered, ...changes });
  }

  // The agent has been loaded, or loaded again.
  async load(status) {
    this.#chat.hasVoice = status.voice;
    this.#graph.draw((await studio("graph")).svg);
    if (this.id) await this.#refresh();
  }

  // The server's latest checkpoint. Not every one comes with a reply.
  saw(number) {
    if (this.#turns.length && number > this.#turns.at(-1).last) this.#refresh();
  }

  async open(asked) {
    const id = asked ?? this.id ?? this.#remembered.id;
    if (!id) return this.#start({});
    try {
      if (id !== this.id) await this.#show(id);
      if (id === this.id && !this.element.hidden) history.replaceState(null, "", link("talk", { id }));
    } catch (error) {
      if (error.passing) throw error;
      toast(error.message);
      history.replaceState(null, "", "#talk");
      await this.#start({ caller: this.#remembered.caller });
    }
  }

  async #callFrom(caller) {
    await this.#start({ caller });
    this.#remember({ caller });
  }

  async #start(body) {
    const { id, token } = await api("/conversations", {}, body);
    this.#remember({ tokens: { ...this.#remembered.tokens, [id]: token } });
    await this.#show(id);
    if (this.element.hidden) return;
    history[location.hash.includes("?") ? "pushState" : "replaceState"](null, "", link("talk", { id }));
    this.#chat.focus();
  }

  async #show(id) {
    this.#line?.close();
    const token = this.#remembered.tokens[id];
    [this.id, this.#turns, this.#selected, this.#line] = [id, [], null, null];
    this.#remember({ id });
    this.#chat.reset(id, Boolean(token));
    await this.#refresh();
    if (!token || id !== this.id || this.#line) return;
    const reply = () => this.#refresh();
    // A server that was started again with no key knows the conversation, but not its token.
    const gone = () => this.#start({ id }).catch(() => this.#start({}));
    this.#line = new Line({ base, id, token, after: this.#turns.at(-1).last }, { reply, gone, connected() {} });
  }

  async #say(text) {
    const settle = this.#chat.expect(text);
    this.#selected = null;
    try {
      await this.#line.say(text);
      await this.#refresh();
    } catch (error) {
      toast(error.message);
      throw error;
    } finally {
      settle();
    }
  }

  // One at a time, each from the last turn on, which may have grown.
  #refresh() {
    const read = async () => {
      const turns = this.#turns;
      const view = await studio("conversation", { id: this.id, first: turns.at(-1)?.first });
      if (turns !== this.#turns) return;
      const from = Math.max(turns.length - 1, 0);
      turns.splice(from, 1, ...view.turns);
      this.#chat.update(from, view, this.#selected === null);
      if (view.pending !== this.#pending) countPending(); // not at every turn, since it searches the whole store
      this.#pending = view.pending;
      if ((this.#selected ?? from) >= from) this.#inspect();
    };
    return (this.#reading = this.#reading.then(read, read));
  }

  #select(index) {
    if (!this.#turns[index]) return;
    this.#selected = index === this.#turns.length - 1 ? null : index;
    this.#inspect();
  }

  async #inspect() {
    const current = () => this.#turns[this.#selected ?? this.#turns.length - 1];
    const turn = current();
    const index = this.#turns.lastIndexOf(turn);
    this.#chat.mark(index, this.#selected !== null);
    const detail = await studio("turn", { id: this.id, first: turn.first, last: turn.last });
    if (turn !== current()) return;
    this.#inspector.show(turn, detail, index, this.#turns.length);
    this.#graph.light(detail);
  }
}
