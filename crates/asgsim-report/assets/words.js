// Elements, times and numbers. Text enters the page only as text nodes.

const run = JSON.parse(document.getElementById("run").textContent);

const byId = (id) => document.getElementById(id);

function element(tag, properties, ...content) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...content);
  return made;
}

const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

/** A time in a real history, in UTC: 18:21:39, or Nov 14 18:21:39. */
function calendarTime(t) {
  const date = new Date((run.calendar.start + t) * 1000);
  const day = run.calendar.showsDay ? `${MONTHS[date.getUTCMonth()]} ${date.getUTCDate()} ` : "";
  return day + date.toUTCString().slice(-12, -4);
}

/** An axis's label: the time since a run's start, or the time of day without seconds that are zero. */
const tickLabel = (t) => (run.calendar ? calendarTime(t).replace(/:00$/, "") : length(t));

/** A time in the run as a stopwatch shows it: 0:10:07, or 12d 03:00:00. */
function clock(t) {
  if (run.calendar) return calendarTime(t);
  const seconds = Math.round(t);
  const two = (n) => String(Math.floor(n)).padStart(2, "0");
  const hours = Math.floor(seconds / 3600);
  const rest = `${two((seconds / 60) % 60)}:${two(seconds % 60)}`;
  return hours < 72 ? `${hours}:${rest}` : `${Math.floor(hours / 24)}d ${two(hours % 24)}:${rest}`;
}

/** A length of time to the second: 1h 30m. */
function length(t) {
  const seconds = Math.round(t);
  const parts = { d: seconds / 86400, h: (seconds / 3600) % 24, m: (seconds / 60) % 60, s: seconds % 60 };
  const said = Object.entries(parts).filter(([, n]) => n >= 1);
  return said.map(([unit, n]) => Math.floor(n) + unit).join(" ") || "0s";
}

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const precise = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const compact = new Intl.NumberFormat("en", { maximumSignificantDigits: 3, notation: "compact" });
const number = (value) => (value >= 100 ? whole : precise).format(value);

/** One of the run's sentences, about a lane's instance if it has one. Other ids are links to their lanes. */
function sentence(index, lane) {
  const runs = run.sentences[index].map(([tone, text]) => (tone === "it" ? ["name", lane.id] : [tone, text]));
  const part = ([className, text]) =>
    className === "instance" ? element("a", { className, href: "#plots" }, text) : element("span", { className }, text);
  return element("span", {}, ...runs.map(part));
}

/** The index of the last of some [time, ...] entries that is not after t, or -1. */
function indexAt(entries, t) {
  let [low, high] = [0, entries.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (entries[middle][0] <= t) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}
