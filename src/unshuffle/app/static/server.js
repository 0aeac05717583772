// Talking to the app, and keeping the page like the one that it would send now.

const POLL = 400; // milliseconds
const GONE = "The app does not answer. If it was stopped, start it again and open the new link. Finished analyses are kept.";

const served = new WeakMap(); // by part of the page, its markup when it came
let queue = Promise.resolve();
let unfinished = 0; // of the work in the queue
let timer;

export function alertWith(text) {
  const alert = document.getElementById("alert");
  alert.textContent = text;
  alert.hidden = !text;
}

/** One after another, so that the last change is the one that counts. A failure is shown. */
export function inTurn(work) {
  unfinished++;
  queue = queue
    .then(work)
    .catch((error) => alertWith(error.message))
    .finally(() => unfinished--);
  return queue;
}

async function answerTo(url, options) {
  const response = await fetch(url, options).catch(() => null);
  if (!response || response.status === 403) throw new Error(GONE);
  return response;
}

/** `form` has a list of texts for each name. */
export async function post(url, form = {}) {
  const response = await answerTo(url, { method: "POST", body: JSON.stringify(form) });
  const answer = await response.json().catch(() => ({ problem: "The app failed. Its terminal says why." }));
  if (!response.ok) throw new Error(answer.problem);
  if (answer.revision) document.body.dataset.revision = answer.revision;
  return answer;
}

export async function refresh() {
  clearTimeout(timer);
  const response = await answerTo(location.href);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  if (fresh.body.dataset.view !== document.body.dataset.view) return location.reload();
  // The user has changed something meanwhile, and this answer would undo that on the page.
  if (unfinished > 1) return refreshSoon();
  const focused = document.activeElement.id;
  const opened = [...document.querySelectorAll("details[open]")].map((details) => details.id);
  remember(fresh.body);
  update(fresh.body);
  for (const id of opened) document.getElementById(id)?.setAttribute("open", "");
  if (focused && document.activeElement.id !== focused) document.getElementById(focused)?.focus({ preventScroll: true });
  document.title = fresh.title;
  document.body.dataset.revision = fresh.body.dataset.revision;
  document.body.toggleAttribute("data-waiting", "waiting" in fresh.body.dataset);
  watch();
}

function refreshSoon() {
  timer = setTimeout(() => inTurn(refresh), POLL);
}

export function watch() {
  if ("waiting" in document.body.dataset) refreshSoon();
}

function partsOf(parent) {
  const parts = [...parent.querySelectorAll("[data-part]")];
  return parts.filter((part) => (part.parentNode.closest("[data-part]") ?? parent) === parent);
}

/** A part's markup, with only the names of the parts inside it. */
export function remember(body) {
  for (const part of body.querySelectorAll("[data-part]")) {
    const copy = part.cloneNode(true);
    for (const inner of partsOf(copy)) inner.replaceWith(inner.id);
    served.set(part, copy.outerHTML);
  }
}

/** Only what has changed is replaced, and text that is being typed is carried over. */
function update(fresh) {
  for (const next of partsOf(fresh)) {
    const part = document.getElementById(next.id);
    if (served.get(part) === served.get(next)) {
      update(next);
      continue;
    }
    const typed = part.querySelector("input:not([type]):focus, textarea:focus");
    const successor = typed && next.querySelector(`[id="${typed.id}"]`);
    if (successor) successor.replaceWith(typed);
    part.replaceWith(next);
  }
}
