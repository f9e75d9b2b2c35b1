// The charts and strips under the lanes.

/** Each takes the time under the pointer, or nothing, and shows its value then. */
const readouts = [];

/** A series as [time, value] steps over the time in view. Means are joined until each is so many pixels wide. */
function stepsInView({ steps, means, period }, pixels) {
  if (steps) return steps.slice(Math.max(0, indexAt(steps, view.from)), indexAt(steps, view.to) + 1);
  const joined = 2 ** Math.max(0, Math.ceil(Math.log2((view.t(view.left + pixels) - view.from) / period)));
  const result = [];
  for (let n = Math.floor(view.from / period / joined) * joined; n < means.length && n * period < view.to; n += joined) {
    let [sum, covered] = [0, 0];
    means.slice(n, n + joined).forEach((mean, k) => {
      const lasted = mean === null ? 0 : Math.min(period, run.stopped - (n + k) * period);
      [sum, covered] = [sum + mean * lasted, covered + lasted];
    });
    result.push([n * period, covered ? sum / covered : null]);
  }
  return result;
}

/** A round number that is at least this large, and whose half is round too. */
function roundTop(most) {
  if (most <= 0) return 2;
  const magnitude = 10 ** Math.floor(Math.log10(most));
  return [1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10].map((n) => n * magnitude).find((top) => top >= most) ?? most;
}

function drawSeries(pen, series, steps, y) {
  const end = Math.min(view.to, series.means ? run.stopped : run.end);
  const [line, area] = [new Path2D(), new Path2D()];
  steps.forEach(([from, value], n) => {
    if (value === null) return;
    const [left, right] = [view.x(Math.max(from, view.from)), view.x(clamp(steps[n + 1]?.[0] ?? end, view.from, view.to))];
    line[n === 0 || steps[n - 1][1] === null ? "moveTo" : "lineTo"](left, y(value));
    line.lineTo(right, y(value));
    area.rect(left, y(value), right - left, y(0) - y(value));
  });
  Object.assign(pen, { strokeStyle: colour(series.colour), fillStyle: colour(series.colour), lineWidth: 1.5 });
  pen.globalAlpha = 0.14;
  if (series.style === "area") pen.fill(area);
  pen.globalAlpha = 1;
  pen.setLineDash(series.style === "dashes" ? [4, 3] : []);
  pen.stroke(line);
}

/** A slow rate reads better by the minute or the hour. */
function scaleOf({ unit, series: [{ means }] }) {
  if (unit !== "/s") return [1, unit];
  const mean = means.reduce((sum, rate) => sum + rate, 0) / means.length;
  return mean >= 1 ? [1, "/s"] : mean >= 1 / 60 ? [60, "/m"] : [3600, "/h"];
}

function addFigure(title, ...keys) {
  const canvas = element("canvas", { role: "img", ariaLabel: `${title} over time` });
  plots.append(element("figure", {}, element("figcaption", {}, element("b", {}, title), ...keys), canvas));
  return canvas;
}

function addChart(chart, height) {
  const [factor, unit] = scaleOf(chart);
  const outputs = chart.series.map(() => element("output", { ariaLive: "off" }));
  const keys = chart.series.map((series, n) => {
    const key = element("i", { className: `key ${series.style}` });
    key.style.color = `var(--${series.colour})`;
    return element("span", {}, key, series.name, outputs[n]);
  });
  const canvas = addFigure(chart.title, ...keys);
  let drawn = [];
  view.painters.push(() => {
    const pen = ruled(canvas, height);
    // A slow rate is a few arrivals, which make a shape only in wider bins.
    const pixels = factor === 1 ? 3 : factor === 60 ? 6 : 24;
    drawn = chart.series.map((series) => stepsInView(series, pixels));
    const most = drawn.flat().reduce((highest, [, value]) => Math.max(highest, value * factor), 0);
    const top = unit === "%" ? 100 : roundTop(chart.series[0].steps ? 2 * Math.ceil(most / 2) : most);
    const y = (value) => height - 7 - ((value * factor) / top) * (height - 14);
    for (const level of [0, top / 2, top]) {
      pen.fillStyle = colour("rule");
      pen.fillRect(view.left, Math.round(y(level / factor)), view.right - view.left, 1);
      marginLabel(pen, compact.format(level) + unit, y(level / factor));
    }
    chart.series.forEach((series, n) => drawSeries(pen, series, drawn[n], y));
  });
  readouts.push((t) =>
    drawn.forEach((steps, n) => {
      const value = chart.series[n].means && t > run.stopped ? null : steps[indexAt(steps, t)]?.[1];
      outputs[n].value = t === undefined || value == null ? "" : number(value * factor) + unit;
    }),
  );
}

/** For each strip, what it shows at a height on the screen and a time. */
const stripTips = [];

/** Why a strip turned, in a list below it. */
function remarksOf(remarks) {
  const item = ([t, index]) => element("li", {}, element("time", {}, clock(t)), sentence(index));
  const list = element("ol", { className: "log" });
  for (const remark of remarks) list.append(item(remark));
  return element("div", { className: "remarks", hidden: remarks.length === 0 }, list);
}

function addStrips({ title, tracks, remarks }) {
  const ROW_HEIGHT = 18;
  const states = new Map(tracks.flatMap(({ turns }) => turns.map(([, state, tone]) => [state, tone])));
  const keys = [...states].map(([state, tone]) => {
    const key = element("i", { className: "key block" });
    key.style.color = `var(--${tone})`;
    return element("span", {}, key, state);
  });
  const canvas = addFigure(title, ...keys);
  canvas.after(remarksOf(remarks));
  view.painters.push(() => {
    const pen = ruled(canvas, tracks.length * ROW_HEIGHT + 4);
    tracks.forEach(({ name, turns }, row) => {
      const y = (row + 0.5) * ROW_HEIGHT + 2;
      marginLabel(pen, name, y);
      turns.forEach(([from, , tone], n) => {
        // A quiet state is a thin line, so that colour is not needed.
        const height = tone === "service" ? 2 : tone === "aside" ? 5 : 12;
        pen.fillStyle = colour(tone);
        if (from < run.stopped) bar(pen, from, Math.min(turns[n + 1]?.[0] ?? Infinity, run.stopped), y - height / 2, height);
      });
    });
  });
  stripTips.push((clientY, t) => {
    const track = tracks[Math.floor((clientY - canvas.getBoundingClientRect().top - 2) / ROW_HEIGHT)];
    const turn = t <= run.stopped && track?.turns[indexAt(track.turns, t)];
    const remark = turn && remarks[indexAt(remarks, turn[0])];
    return turn ? [track.name, turn[1], ...(remark?.[0] === turn[0] ? [sentence(remark[1]).textContent] : [])] : [];
  });
}

run.charts.forEach((chart, n) => addChart(chart, n === 0 ? 116 : 72));
run.strips.forEach(addStrips);
addAxis();
