// Values as people read and type them.

const ISO = /^\d{4}-\d\d-\d\dT\d\d:\d\d/;
const dates = new Intl.DateTimeFormat("en", { weekday: "short", month: "short", day: "numeric", hour: "numeric", minute: "2-digit", timeZone: "UTC" });
const stamps = new Intl.DateTimeFormat("en", { dateStyle: "medium", timeStyle: "short" });

// By the clock of the agent's own zone, which the text carries, and not the browser's.
const wallClock = (iso) => new Date(`${iso.slice(0, 16)}Z`);
const isTime = (value) => typeof value === "string" && ISO.test(value) && !isNaN(wallClock(value));
const money = ({ amount, currency }) =>
  new Intl.NumberFormat("en", { style: "currency", currency, trailingZeroDisplay: "stripIfInteger" }).format(amount);

export function readable(value) {
  if (value === null || value === undefined) return "—";
  if (isTime(value)) return dates.format(wallClock(value));
  if (Array.isArray(value)) return value.map(readable).join(typeof value[0] === "object" ? "\n" : ", ") || "none";
  if (typeof value !== "object") return String(value);
  const shape = Object.keys(value).sort().join();
  if (shape === "end,start" && isTime(value.start) && isTime(value.end)) return dates.formatRange(wallClock(value.start), wallClock(value.end));
  if (shape === "amount,currency" && /^[A-Z]{3}$/.test(value.currency) && isFinite(value.amount)) return money(value);
  return Object.entries(value).flatMap(([name, inner]) => (inner === null ? [] : `${name}: ${readable(inner)}`)).join(" · ");
}

export function typed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

export const stamp = (time) => stamps.format(new Date(time));
export const count = (number) => number.toLocaleString("en");
export const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);
export const duration = (seconds) =>
  seconds >= 1 ? `${seconds.toFixed(2)} s` : `${(1000 * seconds).toFixed(seconds < 0.01 ? 1 : 0)} ms`;

export const HIDDEN = "[hidden]";
export const OUTCOMES = { open: "Open", finished: "Finished", transferred: "Transferred", left: "Left" };
export const EVENTS = {
  opened: "Started",
  forked: "Forked",
  signalled: "A signal arrived",
  settled: "An outcome was settled",
  hungup: "The caller hung up",
  silence: "Silence",
  retracted: "The caller had not finished",
  reopened: "Reopened",
};
