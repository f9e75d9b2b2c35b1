// The panel on one instance: why it was picked, where its drain time went, and all that happened to it.

const part = (title, ...content) => [element("h3", {}, title), ...content];

function drainBar(stages) {
  const whole = stages.reduce((sum, [from, to]) => sum + to - from, 0);
  const pieces = stages.map(([from, to, phase]) => {
    const piece = element("span", { title: `${run.phases[phase].name}: ${length(to - from)}` });
    Object.assign(piece.style, { flexGrow: (100 * (to - from)) / whole, background: `var(--${run.phases[phase].colour})` });
    return piece;
  });
  return element("div", { className: "drain", hidden: stages.length === 0 }, ...pieces);
}

function departureParts(lane) {
  const { from, to, cause, picked, node, hooks, time, stages } = lane.departure;
  const say = (index) => element("p", {}, sentence(index, lane));
  const margin = Math.max((to - from) * 0.15, 5);
  const zoom = element("button", { onclick: () => view.show(from - margin, to + margin) }, "Zoom to its drain");
  return [
    ...part("Why it left", say(cause)),
    ...(picked === null ? [] : part("Why it was picked", say(picked))),
    ...(node.length ? part(run.nodeTitle, ...node.map(say)) : []),
    ...part("Where its drain time went", drainBar(stages), say(time), zoom),
    ...(hooks.length ? part("Hooks", ...hooks.map(say)) : []),
  ];
}

function select(lane) {
  if (!lane) return;
  view.selected = lane;
  const log = element("ol", { className: "log" });
  for (const [t, index] of lane.log) log.append(element("li", {}, element("time", {}, clock(t)), sentence(index, lane)));
  byId("instance").replaceChildren(
    element("button", { id: "close", ariaLabel: "Close", onclick: () => byId("instance").classList.remove("raised") }, "✕"),
    element("h2", {}, lane.id),
    element("p", { className: "faint" }, lane.about),
    ...(lane.departure ? departureParts(lane) : []),
    ...part("What happened to it", lane.log.length ? log : element("p", {}, "Nothing changed for it.")),
  );
  view.repaint();
}

/** On a narrow screen the panel lies below all the charts, so it is raised to the foot of the window. */
function raiseStory() {
  byId("instance").classList.add("raised");
  byId("instance").scrollTop = 0;
}

select(view.selected);
