// Bringing files and folders to the app. Each is an entry with a `file` and its `path`.

import { alertWith, inTurn, post, refresh } from "./server.js";

export const picked = (input) => [...input.files].map((file) => ({ file, path: file.webkitRelativePath || file.name }));

/** The browser withdraws the items once the event is over, so they are taken at once. */
export function dropped(event) {
  const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  return Promise.all(entries.map(filesUnder)).then((lists) => lists.flat());
}

async function filesUnder(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    return [{ file, path: entry.fullPath.slice(1) }];
  }
  const reader = entry.createReader();
  const lists = [];
  while (true) {
    const some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!some.length) return lists.flat();
    for (const inner of some) lists.push(await filesUnder(inner));
  }
}

/** `zone` says what the files are for. Outside the page that sets one up, they start an analysis. */
export function bring(zone, coming) {
  return inTurn(async () => {
    alertWith("");
    const entries = await coming;
    const size = entries.reduce((sum, { file }) => sum + file.size, 0);
    const amounts = { count: [String(entries.length)], size: [String(size)] };
    const { drop: role, question = "", earlier = "" } = zone.dataset;
    const { view, here, root } = document.body.dataset;
    const start = { ...amounts, question: [question], earlier: [earlier] };
    const page = view === "setup" ? here : (await post(`${root}/analyses`, start)).go;
    const { upload } = await post(`${page}/uploads`, { ...amounts, role: [role] });
    if (await sentAll(upload, entries, size)) {
      await post(`${upload}/finish`).catch(() => null); // the page says what went wrong
    }
    if (page === here) await refresh();
    else location.assign(page);
  });
}

async function sentAll(upload, entries, size) {
  const dialog = document.getElementById("sending");
  const bar = dialog.querySelector("progress");
  bar.value = 0;
  dialog.showModal();
  try {
    let sent = 0;
    for (const { file, path } of entries) {
      const showProgress = (bytes) => (bar.value = (sent + bytes) / (size || 1));
      if (!(await sentOne(`${upload}?name=${encodeURIComponent(path)}`, file, showProgress))) return false;
      sent += file.size;
    }
    return true;
  } finally {
    dialog.close();
  }
}

/** `fetch` would not say how far it has come. */
function sentOne(url, file, showProgress) {
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.upload.onprogress = (event) => showProgress(event.loaded);
    request.onloadend = () => resolve(request.status === 200);
    document.getElementById("stop-sending").onclick = () => request.abort();
    request.open("PUT", url);
    request.send(file);
  });
}
