// A lane for each instance that is in the group at some time in view. However many there are, they fit, unless the
// reader asks for full-size lanes, which scroll.

const ROW = 22;
const THINNEST_NAMED = 12;
const HEARTBEAT = 0;
const lanesHeight = clamp(run.lanes.length * ROW, ROW, 396);
const markShapes = run.marks.map((mark) => new Path2D(mark.shape));

/** When an instance joined the group, and when it left or the run ended. */
function lifeOf({ stretches, log }) {
  const from = stretches[0]?.[0] ?? log[0]?.[0] ?? 0;
  return [from, stretches.at(-1)?.[1] ?? from];
}

function isInView(lane) {
  const [from, to] = lifeOf(lane);
  return from <= view.to && to >= view.from;
}

const [findBox, troubledBox] = [byId("find"), byId("troubled")];
const isFound = ({ id, about }) => `${id} ${about}`.toLowerCase().includes(findBox.value.trim().toLowerCase());
const passesFilter = (lane) => lane.troubled || !troubledBox.checked;

const lanes = {
  canvas: element("canvas"),
  spacer: element("div"),
  scroller: element("div", { id: "lanes", tabIndex: -1 }),
  shown: [],
  row: ROW,

  choose() {
    this.shown = run.lanes.filter((lane) => isInView(lane) && isFound(lane) && passesFilter(lane));
    this.row = byId("tall").checked ? ROW : Math.min(ROW, lanesHeight / Math.max(this.shown.length, 1));
    this.spacer.style.height = `${Math.max(0, Math.floor(this.shown.length * this.row - lanesHeight))}px`;
  },

  /** The lane at a height on the screen. Of lanes that share a pixel, one that is leaving at t comes first. */
  at(clientY, t) {
    const y = clientY - this.scroller.getBoundingClientRect().top;
    if (y < 0 || y >= lanesHeight) return undefined;
    const place = (offset) => Math.max(0, Math.floor((y + offset + this.scroller.scrollTop) / this.row));
    const near = this.row < 3 ? this.shown.slice(place(-2), place(2) + 1) : [];
    const slack = view.t(view.left + 4) - view.from;
    const leaving = near.filter(({ departure }) => departure && departure.from - slack <= t && t <= departure.to + slack);
    return leaving.find((lane) => lane.troubled) ?? leaving[0] ?? this.shown[place(0)];
  },

  reveal(lane) {
    const top = this.shown.indexOf(lane) * this.row;
    this.scroller.scrollTop = clamp(this.scroller.scrollTop, top + this.row - lanesHeight, top);
  },

  paint() {
    this.choose();
    const pen = ruled(this.canvas, lanesHeight);
    const { scrollTop } = this.scroller;
    const first = Math.floor(scrollTop / this.row);
    const visible = this.shown.slice(first, first + Math.ceil(lanesHeight / this.row) + 1);
    const placed = visible.map((lane, n) => [lane, (first + n + 0.5) * this.row - scrollTop]);
    this.paintBars(pen, placed);
    this.paintMarks(pen, placed);
    this.paintNames(pen, placed);
    const content = this.shown.length * this.row;
    if (content > lanesHeight + 1) {
      const thumb = Math.max(16, lanesHeight ** 2 / content);
      pen.fillStyle = colour("aside");
      pen.fillRect(view.right + 10, (scrollTop / (content - lanesHeight)) * (lanesHeight - thumb), 4, thumb);
    }
  },

  paintBars(pen, placed) {
    const height = this.row < 4 ? Math.max(this.row, 1) : Math.round(this.row * 0.64);
    run.phases.forEach((phase, index) => {
      pen.fillStyle = colour(phase.colour);
      for (const [lane, y] of placed) {
        for (const [from, to, its] of lane.stretches) if (its === index) bar(pen, from, to, y - height / 2, height);
      }
    });
  },

  /** A mark that would only cover its like is left out, and so are heartbeats on lanes too thin for them. */
  paintMarks(pen, placed) {
    const size = clamp(this.row / 20, 0.55, 1);
    run.marks.forEach((mark, index) => {
      if (index === HEARTBEAT && this.row < 6) return;
      Object.assign(pen, { fillStyle: colour(mark.colour), strokeStyle: colour(mark.edge ?? mark.colour) });
      const taken = new Set();
      for (const [lane, y] of placed) {
        for (const [t, its] of lane.marks) {
          if (its !== index || t < view.from || t > view.to) continue;
          const cell = Math.round(y / 5) * 1e5 + Math.round(view.x(t) / 4);
          if (taken.has(cell)) continue;
          taken.add(cell);
          pen.save();
          pen.transform(size, 0, 0, size, view.x(t), y);
          pen.fill(markShapes[index]);
          if (mark.edge) pen.stroke(markShapes[index]);
          pen.restore();
        }
      }
    });
  },

  paintNames(pen, placed) {
    const chosen = placed.find(([lane]) => lane === view.selected)?.[1];
    const every = this.row < THINNEST_NAMED ? Math.ceil(36 / this.row) : 1;
    placed.forEach(([lane, y], n) => {
      const isInTheWay = Math.abs(y - chosen) < THINNEST_NAMED - 1 || y > lanesHeight - 5;
      if (n % every === every >> 1 && !isInTheWay) marginLabel(pen, lane.id, y);
    });
    if (chosen === undefined) return;
    marginLabel(pen, view.selected.id, clamp(chosen, 6, lanesHeight - 6), "accent");
    const height = Math.max(this.row - 2, 3);
    pen.strokeStyle = colour("accent");
    pen.strokeRect(view.left - 3.5, chosen - height / 2, view.right - view.left + 7, height);
  },

  /** What a lane shows at a time, for a tooltip. */
  describe(lane, t) {
    const slack = view.t(view.left + 6) - view.from;
    const marks = new Set(lane.marks.filter(([at]) => Math.abs(at - t) <= slack).map(([, n]) => run.marks[n].name));
    const [from, to, phase] = lane.stretches[indexAt(lane.stretches, t)] ?? [];
    return [lane.id, ...(t <= to ? [`${run.phases[phase].name} for ${length(to - from)}`] : []), ...marks];
  },
};

lanes.scroller.style.height = `${lanesHeight}px`;
lanes.scroller.append(lanes.canvas, lanes.spacer);
lanes.scroller.addEventListener("scroll", () => view.repaint());
plots.append(lanes.scroller);
view.painters.push(() => lanes.paint());
