// What the reader has chosen to look at. Every plot draws from this, so they share one time axis.

const SHORTEST_WINDOW = Math.min(5, run.end);

const view = {
  from: run.opening[0],
  to: run.opening[1],
  selected: run.lanes[run.first],
  /** In pixels: the room left of the plots, and where they end. */
  left: 0,
  right: 0,
  painters: [],
  stale: false,

  x(t) {
    return this.left + ((t - this.from) / (this.to - this.from)) * (this.right - this.left);
  },

  t(x) {
    return this.from + clamp((x - this.left) / (this.right - this.left), 0, 1) * (this.to - this.from);
  },

  show(from, to) {
    const span = clamp(to - from, SHORTEST_WINDOW, run.end);
    this.from = clamp((from + to - span) / 2, 0, run.end - span);
    this.to = this.from + span;
    this.repaint();
  },

  zoom(factor, around = (this.from + this.to) / 2) {
    const allowed = Math.max(factor, SHORTEST_WINDOW / (this.to - this.from));
    this.show(around - (around - this.from) * allowed, around + (this.to - around) * allowed);
  },

  pan(share) {
    const shift = (this.to - this.from) * share;
    this.show(this.from + shift, this.to + shift);
  },

  /** Round times, far enough apart to be labelled. */
  ticks() {
    const least = ((this.to - this.from) / (this.right - this.left)) * 90;
    const days = [2, 5, 10, 20, 50, 100, 200, 500, 1000].map((n) => n * 86400);
    const step = [...run.roundSeconds, ...days].find((round) => round >= least) ?? least;
    // A history's ticks fall on round times of day.
    const start = run.calendar?.start ?? 0;
    const first = Math.ceil((start + this.from) / step);
    return Array.from({ length: Math.floor((start + this.to) / step) - first + 1 }, (_, n) => (first + n) * step - start);
  },

  repaint() {
    if (this.stale) return;
    this.stale = true;
    requestAnimationFrame(() => {
      this.stale = false;
      this.painters.forEach((paint) => paint());
    });
  },
};
