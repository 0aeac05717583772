// What the other scripts of a report share: making elements, and unpacking its data.

const ARRAY_TYPES = {
  uint8: Uint8Array,
  int16: Int16Array,
  uint16: Uint16Array,
  int32: Int32Array,
  float32: Float32Array,
};

const byId = (id) => document.getElementById(id);

/** Children that are strings become text, never markup. */
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function button(label, action, className = "") {
  return element("button", { type: "button", onclick: action, className }, label);
}

const whole = (number) => number.toLocaleString("en");

function rounded(number) {
  const digits = Math.abs(number) < 1000 ? { maximumSignificantDigits: 4 } : { maximumFractionDigits: 0 };
  return number.toLocaleString("en", digits).replace("-", "−");
}

/** An array or a list of texts, from its compressed form. That happens once. */
function unpacked(packed) {
  packed.content ??= inflated(packed.data).then((bytes) => {
    if (packed.type === "json") return JSON.parse(new TextDecoder().decode(bytes));
    return interleaved(bytes, ARRAY_TYPES[packed.type]);
  });
  return packed.content;
}

async function inflated(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/** The first bytes of all numbers are stored first, then their second bytes, and so on. */
function interleaved(planes, ArrayType) {
  const size = ArrayType.BYTES_PER_ELEMENT;
  const count = planes.length / size;
  const bytes = new Uint8Array(planes.length);
  for (let plane = 0; plane < size; plane++) {
    for (let at = 0; at < count; at++) bytes[at * size + plane] = planes[plane * count + at];
  }
  return new ArrayType(bytes.buffer);
}

function download(blob, name) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

/** Fill the list of an input with the texts that match best, as the reader types. */
function suggest(input, matching) {
  input.addEventListener("input", async () => {
    const texts = input.value.trim() ? await matching(input.value) : [];
    input.list.replaceChildren(...texts.map((value) => element("option", { value })));
  });
}

/** The places of the texts that equal the query, start with it, or hold it, in that order. */
function matches(texts, query, most) {
  const wanted = query.trim().toLowerCase();
  const found = [[], [], [], []];
  texts.forEach((text, place) => {
    const at = text.toLowerCase().indexOf(wanted);
    if (at < 0) return;
    const isEqual = text.length === wanted.length;
    const rank = text === query.trim() ? 0 : isEqual ? 1 : at === 0 ? 2 : 3;
    if (found[rank].length < most) found[rank].push(place);
  });
  return found.flat().slice(0, most);
}

/** A list of the page's sections, beside it where the window is wide. */
function addContents() {
  const headings = [...document.querySelectorAll("main > h2")];
  if (headings.length < 4) return;
  const links = [document.querySelector("h1"), ...headings].map((heading) =>
    button(heading.textContent, () => heading.scrollIntoView()),
  );
  document.body.prepend(element("nav", { ariaLabel: "Sections" }, ...links));
}
