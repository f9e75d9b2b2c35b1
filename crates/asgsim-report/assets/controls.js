// The pointer, the keys and the toolbar.

/** A press that moves less than this many pixels is a click. */
const LEAST_DRAG = 5;

const [cursor, brush, tip] = ["cursor", "brush", "tip"].map((id) => plots.appendChild(element("div", { id, hidden: true })));
const xOf = (event) => event.clientX - plots.getBoundingClientRect().left;
let pressedAt;
/** The lane that the last press was on, unless it was a drag. */
let clicked;

function hover(event) {
  const x = clamp(xOf(event), view.left, view.right);
  const t = view.t(x);
  const lane = lanes.at(event.clientY, t);
  const told = lane ? lanes.describe(lane, t) : stripTips.flatMap((tell) => tell(event.clientY, t));
  cursor.hidden = tip.hidden = false;
  cursor.style.left = `${x}px`;
  tip.textContent = [clock(t), ...told].join(" · ");
  tip.style.top = `${event.clientY - plots.getBoundingClientRect().top + 16}px`;
  tip.style.left = `${clamp(x + 12, 0, plots.clientWidth - tip.offsetWidth)}px`;
  readouts.forEach((read) => read(t));
  brush.hidden = pressedAt === undefined;
  if (!brush.hidden) {
    const start = clamp(pressedAt, view.left, view.right);
    Object.assign(brush.style, { left: `${Math.min(x, start)}px`, width: `${Math.abs(x - start)}px` });
  }
}

function letGo() {
  pressedAt = undefined;
  cursor.hidden = tip.hidden = brush.hidden = true;
  readouts.forEach((read) => read());
}

plots.onpointerdown = (event) => {
  if (event.button !== 0 || event.target.closest(".remarks")) return;
  pressedAt = xOf(event);
  plots.setPointerCapture(event.pointerId);
};
plots.onpointerup = (event) => {
  if (pressedAt === undefined) return;
  const [from, to] = [view.t(pressedAt), view.t(xOf(event))].sort((a, b) => a - b);
  if (Math.abs(xOf(event) - pressedAt) < LEAST_DRAG) clicked = lanes.at(event.clientY, to);
  else if (from < to) view.show(from, to);
  letGo();
};
// A tap's click comes after the finger has lifted, and would land on the story if that had been raised by then.
plots.onclick = () => {
  if (!clicked) return;
  select(clicked);
  raiseStory();
  clicked = undefined;
};
plots.onpointermove = hover;
plots.onpointerleave = plots.onpointercancel = letGo;

// A plain turn of the wheel is left to scroll the page.
plots.addEventListener(
  "wheel",
  (event) => {
    if (event.ctrlKey || event.metaKey) view.zoom(1.01 ** clamp(event.deltaY, -40, 40), view.t(xOf(event)));
    else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) view.pan(event.deltaX / plots.clientWidth);
    else return;
    event.preventDefault();
  },
  { passive: false },
);

function selectNext(step) {
  select(lanes.shown[clamp(lanes.shown.indexOf(view.selected) + step, 0, lanes.shown.length - 1)]);
  lanes.reveal(view.selected);
}

const moves = {
  earlier: () => view.pan(-0.25),
  later: () => view.pan(0.25),
  "zoom-in": () => view.zoom(0.5),
  "zoom-out": () => view.zoom(2),
  reset: () => view.show(0, run.end),
};
const keys = {
  ArrowLeft: moves.earlier,
  ArrowRight: moves.later,
  ArrowUp: () => selectNext(-1),
  ArrowDown: () => selectNext(1),
  "+": moves["zoom-in"],
  "=": moves["zoom-in"],
  "-": moves["zoom-out"],
  0: moves.reset,
};
for (const [id, move] of Object.entries(moves)) byId(id).onclick = move;
plots.ondblclick = moves.reset;
plots.onkeydown = (event) => {
  if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  keys[event.key]();
};

troubledBox.parentElement.hidden = !run.lanes.some((lane) => lane.troubled);
byId("tall").parentElement.hidden = run.lanes.length * ROW <= lanesHeight;
troubledBox.onchange = () => view.repaint();
byId("tall").onchange = () => {
  lanes.choose();
  lanes.reveal(view.selected);
  view.repaint();
};

view.painters.push(() => {
  const share = lanes.shown.length < run.lanes.length ? `${number(lanes.shown.length)} of ` : "";
  const isWhole = view.to - view.from >= run.end;
  byId("shown").textContent = `${share}${number(run.lanes.length)}, from ${clock(view.from)} to ${clock(view.to)}`;
  byId("zoomed").textContent = isWhole ? "" : `zoomed in on a run of ${length(run.end)}`;
  byId("reset").disabled = byId("zoom-out").disabled = isWhole;
});
new ResizeObserver(() => view.repaint()).observe(plots);
matchMedia("(prefers-color-scheme: dark)").onchange = () => view.repaint();
addEventListener("beforeprint", () => view.painters.forEach((paint) => paint()));
addEventListener("afterprint", () => view.repaint());
