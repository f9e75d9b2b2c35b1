// A canvas on the shared time axis, and the axis itself.

const plots = byId("plots");
const FONT = `11.5px ${getComputedStyle(document.body).fontFamily}`;
const rootStyle = getComputedStyle(document.documentElement);
const colour = (name) => rootStyle.getPropertyValue(`--${name}`);

/** Clears a canvas, sharp at the screen's density, and returns its pen. */
function blank(canvas, height) {
  canvas.style.height = `${height}px`;
  canvas.width = Math.round(plots.clientWidth * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  return Object.assign(pen, { font: FONT, textBaseline: "middle", lineJoin: "round" });
}

/** The same, with the grid, and a shade over the time after the run's duration. */
function ruled(canvas, height) {
  const pen = blank(canvas, height);
  pen.fillStyle = colour("page");
  const over = Math.max(view.x(run.stopped), view.left);
  if (over < view.right) pen.fillRect(over, 0, view.right - over, height);
  pen.fillStyle = colour("rule");
  for (const tick of view.ticks()) pen.fillRect(Math.round(view.x(tick)), 0, 1, height);
  return pen;
}

/** Fills a stretch of time, at least a pixel wide, as far as it is in view. */
function bar(pen, from, to, top, height) {
  if (to < view.from || from > view.to) return;
  const [left, right] = [view.x(Math.max(from, view.from)), view.x(Math.min(to, view.to))];
  pen.fillRect(left, top, Math.max(right - left, 1), height);
}

/** Writes a label left of the plot, cut short if it must be. */
function marginLabel(pen, text, y, tone = "faint") {
  const letters = [...text];
  let shown = text;
  for (let kept = Math.min(letters.length, 40); kept > 0 && pen.measureText(shown).width > view.left - 10; kept--) {
    shown = `${letters.slice(0, kept - 1).join("")}…`;
  }
  Object.assign(pen, { textAlign: "right", fillStyle: colour(tone) }).fillText(shown, view.left - 8, y);
}

function addAxis() {
  const canvas = plots.appendChild(element("canvas"));
  view.painters.push(() => {
    const pen = Object.assign(blank(canvas, 22), { textAlign: "center", fillStyle: colour("faint") });
    for (const tick of view.ticks()) {
      const half = pen.measureText(tickLabel(tick)).width / 2;
      pen.fillText(tickLabel(tick), Math.min(view.x(tick), plots.clientWidth - half), 11);
    }
  });
}

const ruler = Object.assign(element("canvas").getContext("2d"), { font: FONT });
const marginNames = [...run.lanes.map((lane) => lane.id), ...run.strips.flatMap((s) => s.tracks.map((t) => t.name))];
const widestName = marginNames.reduce((widest, name) => Math.max(widest, ruler.measureText(name).width), 0);

view.painters.push(() => {
  view.left = Math.round(clamp(widestName + 12, 52, Math.min(160, plots.clientWidth / 4)));
  view.right = plots.clientWidth - 16;
});
addAxis();
