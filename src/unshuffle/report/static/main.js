// The page can be read without any of this.

const pageData = JSON.parse(byId("page-data").textContent);
const explorer = pageData.map && byId("explorer") && new Explorer(pageData.map);

async function showOnMap(id) {
  await explorer.colourByFeature(id);
  byId("explorer").scrollIntoView({ block: "center" });
  byId("gene").focus({ preventScroll: true });
}

addContents();
document.querySelectorAll("table:not(#all-markers)").forEach(makeSortable);
document.querySelectorAll("figure[data-name]").forEach(addSaveButtons);
if (explorer) await explorer.start();
if (pageData.markers && byId("marker-search")) {
  await addMarkerSearch(pageData.markers, explorer && pageData.map.features.length ? showOnMap : null);
}
document.body.classList.add("ready");
