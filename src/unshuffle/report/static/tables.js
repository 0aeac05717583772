// Sorting a table by a click on the name of a column.

const COLLATOR = new Intl.Collator("en", { numeric: true });

/** Numbers in their order, then texts in theirs. What is missing comes last either way. */
function comparing(direction) {
  const isMissing = (value) => value === "" || value === "–" || Number.isNaN(value);
  return (first, second) => {
    if (isMissing(first) || isMissing(second)) return isMissing(first) - isMissing(second);
    if (typeof first !== typeof second) return typeof first === "number" ? -1 : 1;
    return direction * (typeof first === "number" ? first - second : COLLATOR.compare(first, second));
  };
}

function cellValue(cell) {
  const text = cell?.textContent.trim() ?? "";
  const number = Number(text.replace("−", "-").replace(/^< |[,%]/g, ""));
  return text && !Number.isNaN(number) ? number : text;
}

/** `sort` is called with the column's number, and 1 or -1 for the direction. */
function addSortButtons(header, sort) {
  [...header.cells].forEach((cell, column) => {
    if (!cell.textContent.trim()) return;
    const sorter = button("", () => {
      const direction = cell.ariaSort === "ascending" ? -1 : 1;
      for (const other of header.cells) other.removeAttribute("aria-sort");
      cell.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
      sort(column, direction);
    }, "sort");
    sorter.append(...cell.childNodes);
    cell.append(sorter);
  });
}

function makeSortable(table) {
  const [header, ...rows] = table.rows;
  if (rows.length < 2 || header.querySelector("td")) return;
  addSortButtons(header, (column, direction) => {
    const compare = comparing(direction);
    rows.sort((a, b) => compare(cellValue(a.cells[column]), cellValue(b.cells[column])));
    rows[0].parentNode.append(...rows);
  });
}
