// Sorts and filters the table of students. Blank cells sort last in both directions.
const rows = [...document.querySelectorAll("tbody tr")];
const headers = [...document.querySelectorAll("th")];
const collator = new Intl.Collator(undefined, { numeric: true });

headers.forEach((header, column) => header.addEventListener("click", () => {
  const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  headers.forEach((other) => other.removeAttribute("aria-sort"));
  header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");

  const numeric = "number" in rows[0].cells[column].dataset;
  const compare = numeric ? (a, b) => a - b : collator.compare;
  const keyed = rows.map((row) => {
    const cell = row.cells[column];
    return [numeric ? cell.dataset.number : cell.textContent, row];
  });
  keyed.sort(([a], [b]) => (a && b ? sign * compare(a, b) : !a - !b));
  const body = document.querySelector("tbody");
  body.replaceChildren();
  body.append(...keyed.map(([, row]) => row));
}));

const filter = document.querySelector("input");
if (filter) {
  filter.hidden = false;
  filter.addEventListener("input", () => {
    const wanted = filter.value.trim().toLowerCase();
    const matches = (cell) => cell.textContent.toLowerCase().includes(wanted);
    for (const row of rows) row.hidden = ![...row.cells].some(matches);
  });
}
