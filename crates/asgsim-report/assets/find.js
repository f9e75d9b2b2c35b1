// Getting to an instance's lane: from the Find box, or from its id anywhere on the page.

const laneById = new Map(run.lanes.map((lane) => [lane.id, lane]));

/** Selects a lane and makes sure that it is drawn, with the time t in view if one is a number. */
function goTo(lane, t) {
  if (!isFound(lane)) findBox.value = "";
  if (!passesFilter(lane)) troubledBox.checked = false;
  const half = (view.to - view.from) / 2;
  const [from, to] = lifeOf(lane);
  if (t < view.from || t > view.to) view.show(t - half, t + half);
  else if (!isInView(lane)) view.show(from - (to - from) / 8, to + (to - from) / 8);
  select(lane);
  lanes.choose();
  lanes.reveal(lane);
}

/** The lanes that fit what is typed. A whole id is taken for that one, though longer ids may hold it. */
function matches() {
  const typed = findBox.value.trim();
  const named = laneById.has(typed) ? [laneById.get(typed)] : run.lanes.filter((lane) => lane.id.toLowerCase() === typed.toLowerCase());
  return { isWholeId: named.length === 1, found: named.length ? named : run.lanes.filter(isFound) };
}

function showAll(found) {
  if (!found.every(passesFilter)) troubledBox.checked = false;
  if (!found.every(isInView)) view.show(0, run.end);
  view.repaint();
}

/** What the box has found, and what keeps any of that from being drawn. */
function status() {
  if (findBox.value.trim() === "") return [];
  const { found } = matches();
  if (found.length === 0) return [`No instance ${run.withoutLane ? "that has a lane " : ""}matches “${findBox.value.trim()}”.`];
  const filtered = found.filter((lane) => !passesFilter(lane)).length;
  const elsewhen = found.filter((lane) => passesFilter(lane) && !isInView(lane)).length;
  const some = (count) => (found.length === 1 ? "it is" : `${number(count)} ${count === 1 ? "is" : "are"}`);
  const hidden = [
    filtered && `${some(filtered)} hidden by “${troubledBox.parentElement.textContent}”`,
    elsewhen && `${some(elsewhen)} outside the time in view`,
  ].filter(Boolean);
  const lead = found.length === 1 ? `${found[0].id} matches` : `${number(found.length)} instances match`;
  if (hidden.length) return [`${lead}, but ${hidden.join(", and ")}. `, found.length === 1 ? "Show it" : "Show them"];
  return [found.length === 1 && found[0] !== view.selected ? `${lead}. Press Enter to select it.` : `${lead}.`];
}

view.painters.push(() => {
  const [text = "", offer = ""] = status();
  // A screen reader reads the line out whenever it is written, and the plots are painted far more often than it changes.
  if (byId("found").textContent === text + offer) return;
  const button = element("button", { onclick: () => showAll(matches().found) }, offer);
  byId("found").replaceChildren(text, ...(offer ? [button] : []));
});

findBox.oninput = () => {
  const { isWholeId, found } = matches();
  if (isWholeId) select(found[0]);
  view.repaint();
};
findBox.onkeydown = (event) => {
  const { found } = event.key === "Enter" && findBox.value.trim() ? matches() : { found: [] };
  if (found.length !== 1) return;
  // The filter is the reader's choice, so it stays on, and the status says that it hides the lane.
  if (passesFilter(found[0])) goTo(found[0]);
  else select(found[0]);
  raiseStory();
};

for (const link of document.querySelectorAll("a.instance")) if (!laneById.has(link.textContent)) link.removeAttribute("href");
document.addEventListener("click", (event) => {
  const link = event.target.closest("a.instance");
  if (!laneById.has(link?.textContent)) return;
  event.preventDefault();
  goTo(laneById.get(link.textContent), Number(link.closest("[data-t]")?.dataset.t));
  document.querySelector(".explorer").scrollIntoView();
  plots.focus({ preventScroll: true });
  raiseStory();
});
