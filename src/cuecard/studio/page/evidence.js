// Where in the caller's words a value came from.
import { h } from "./dom.js";

// A quote leaves out the words between its parts: "Thursday 10" stands for "Thursday at 10".
function locate(words, quote) {
  const whole = words.indexOf(quote);
  if (whole >= 0) return [whole, whole + quote.length];
  let [start, end] = [null, 0];
  for (const part of quote.split(" ")) {
    const at = words.indexOf(part, end);
    if (at < 0) return null;
    [start, end] = [start ?? at, at + part.length];
  }
  return [start, end];
}

export function quoted(words, quote) {
  const span = words && locate(words, quote);
  return h("q", {}, span ? words.slice(...span) : quote);
}

export function marked(words, quotes) {
  const spans = quotes.map((quote) => quote && locate(words, quote)).filter(Boolean);
  const pieces = [];
  let done = 0;
  for (const [start, end] of spans.sort(([a], [b]) => a - b)) {
    if (end <= done) continue;
    pieces.push(words.slice(done, start), h("mark", {}, words.slice(Math.max(start, done), end)));
    done = end;
  }
  return [...pieces, words.slice(done)];
}
