// All markers in one table, to search and sort. A click on one colours the map by it.

const MARKER_PAGE = 12; // rows
const MARKER_NUMBERS = { rank: 0, effect_size: 1, difference: 2, auc: 2 }; // with their decimals

async function markerRows(data) {
  const [groups, ids, names, descriptions] = await Promise.all(
    [data.groups, data.ids, data.names, data.descriptions].map(unpacked),
  );
  const numbers = await Promise.all(Object.keys(MARKER_NUMBERS).map((name) => unpacked(data.numbers[name])));
  return ids.map((id, at) => {
    const group = `${groups[at]} ${data.groupNames[groups[at]] ?? ""}`.trim();
    const more = [...new Set([names[at], id, descriptions[at]])].slice(1).join(" ").trim();
    const cells = [group, names[at], ...numbers.map((column) => column[at])];
    return { id, group, more, cells, text: `${names[at]} ${more}`.toLowerCase() };
  });
}

function markerLine({ id, more, cells: [group, name, ...numbers] }, colourBy) {
  const decimals = Object.values(MARKER_NUMBERS);
  const figure = (number, at) => (Number.isNaN(number) ? "–" : number.toFixed(decimals[at]).replace("-", "−"));
  const feature = colourBy ? button(name, () => colourBy(id), "link") : name;
  return element(
    "tr",
    {},
    element("td", {}, group),
    element("td", {}, feature, " ", element("span", { className: "quiet" }, more)),
    ...numbers.map((number, at) => element("td", { className: "n" }, figure(number, at))),
  );
}

/** `colourBy` takes a feature's id, and is null on a page without a map. */
async function addMarkerSearch(data, colourBy) {
  const rows = await markerRows(data);
  const table = byId("all-markers");
  const groups = [...new Set(rows.map((row) => row.group))];
  let shown = MARKER_PAGE;

  function write() {
    const query = byId("marker-query").value.trim().toLowerCase();
    const group = byId("marker-group").value;
    const found = rows.filter((row) => row.text.includes(query) && (!group || row.group === group));
    table.tBodies[0].replaceChildren(...found.slice(0, shown).map((row) => markerLine(row, colourBy)));
    byId("marker-count").textContent = found.length
      ? `${whole(Math.min(shown, found.length))} of ${whole(found.length)}`
      : "No marker matches.";
    byId("more-markers").hidden = found.length <= shown;
  }

  function startAgain() {
    shown = MARKER_PAGE;
    write();
  }

  function sort(column, direction) {
    const compare = comparing(direction);
    rows.sort((a, b) => compare(a.cells[column], b.cells[column]));
    startAgain();
  }

  byId("marker-group").append(...groups.map((group) => new Option(group, group)));
  byId("marker-group").onchange = startAgain;
  byId("marker-query").oninput = startAgain;
  byId("more-markers").onclick = () => {
    shown += 50;
    write();
  };
  addSortButtons(table.tHead.rows[0], sort);
  sort(2, 1);
  byId("marker-search").hidden = false;
}
