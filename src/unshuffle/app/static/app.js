// What the controls of every page do. They say so in their data attributes.

import { alertWith, inTurn, post, refresh, remember, watch } from "./server.js";
import { bring, dropped, picked } from "./uploads.js";

const byId = (id) => document.getElementById(id);

/** Every field is there, so that one that was emptied is seen to be. */
function valuesOf(form) {
  const values = {};
  for (const field of form.querySelectorAll("[name]")) {
    values[field.name] ??= [];
    if (["checkbox", "radio"].includes(field.type) && !field.checked) continue;
    values[field.name].push(...field.value.split("\n"));
  }
  return values;
}

function act(url, values) {
  return inTurn(async () => {
    alertWith("");
    const { go } = await post(url, { ...values, revision: [document.body.dataset.revision] });
    if (go) location.assign(go);
    else await refresh();
  });
}

function showPanel(opener) {
  const wasOpen = opener?.getAttribute("aria-expanded") === "true";
  for (const each of document.querySelectorAll("[aria-controls]")) {
    const panel = byId(each.getAttribute("aria-controls"));
    if (!opener && !panel.hidden) each.focus();
    panel.hidden = each !== opener || wasOpen;
    each.setAttribute("aria-expanded", !panel.hidden);
    if (!panel.hidden) panel.focus();
  }
}

function askToDelete({ deletes, title }) {
  byId("confirm-name").textContent = title;
  byId("confirm").querySelector("form").dataset.post = deletes;
  byId("confirm").showModal();
}

async function copy(button) {
  await navigator.clipboard.writeText(byId(button.dataset.copies).textContent);
  button.textContent = "Copied";
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!button) return;
  const { post: url, ...values } = button.dataset;
  if (url) act(url, Object.fromEntries(Object.entries(values).map(([name, value]) => [name, [value]])));
  else if (button.hasAttribute("aria-controls")) showPanel(button);
  else if (values.opens) byId(values.opens).showModal();
  else if (values.deletes) askToDelete(values);
  else if (values.copies) copy(button);
  else if ("closes" in values && button.closest("dialog")) button.closest("dialog").close();
  else if ("closes" in values) showPanel(null);
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && event.target.closest("aside")) showPanel(null);
  // In the long form, Enter would start the analysis before the preview has followed a correction.
  if (event.key === "Enter" && event.target.matches("[data-saves] input:not([type=file])")) {
    event.preventDefault();
    save(event.target.form);
  }
});

document.addEventListener("submit", (event) => {
  event.preventDefault();
  event.target.closest("dialog")?.close();
  act(event.target.dataset.post, valuesOf(event.target));
});

const save = (form) => act(form.dataset.saves, valuesOf(form));

document.addEventListener("change", ({ target }) => {
  if (target.type === "file") {
    if (target.files.length) bring(target.closest("[data-drop]"), picked(target));
    target.value = "";
  } else if (target.form?.dataset.saves) {
    save(target.form);
  }
});

for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    event.preventDefault(); // or the browser would leave the app for a file that misses its place
    const zone = event.target.closest?.("[data-drop]");
    zone?.classList.toggle("over", type === "dragover");
    if (zone && type === "drop") bring(zone, dropped(event));
  });
}

addEventListener("pageshow", (event) => event.persisted && inTurn(refresh));
remember(document.body);
watch();
