// Sorts a study's table by the column whose heading is clicked, and the other way round at the next click.

/** Orders rows by one column. Those with no value come last either way, and equal ones keep the study's order. */
function sortBy(table, rows, heading) {
  const order = heading.ariaSort === "ascending" ? "descending" : "ascending";
  for (const other of heading.parentElement.cells) other.ariaSort = other === heading ? order : null;
  const sign = order === "ascending" ? 1 : -1;
  const ranked = rows.map((row) => [row, sign * Number(row.cells[heading.cellIndex].dataset.value ?? sign * Infinity)]);
  ranked.sort(([, a], [, b]) => (a > b) - (a < b));
  table.tBodies[0].replaceChildren(...ranked.map(([row]) => row));
}

for (const table of document.querySelectorAll("table.points")) {
  const rows = [...table.tBodies[0].rows];
  for (const heading of rows.length > 1 ? table.tHead.rows[0].cells : []) {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    button.onclick = () => sortBy(table, rows, heading);
    heading.append(button);
  }
}
