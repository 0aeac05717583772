// Ways to colour the samples. Each gives a code per sample (-1 for none), a colour per code, and
// the entries of a key. On a scale, higher codes are drawn on top.

const MOST_IN_KEY = 60;

async function byGroups(grouping) {
  const key = grouping.names.map((name, code) => {
    const isNamed = name !== `Group ${grouping.marks[code]}` && grouping.marks.length > 1;
    const label = isNamed ? `${grouping.marks[code]}: ${name}` : name;
    return { code, label, count: grouping.sizes[code] };
  });
  const codes = await unpacked(grouping.codes);
  return { title: "Groups", codes, colours: grouping.colours, key, absent: "In no group" };
}

async function byAnnotation(annotation, scale) {
  const values = await unpacked(annotation.values);
  if (annotation.names) return byCategories(annotation, values, await unpacked(annotation.names));
  let low = Infinity;
  let high = -Infinity;
  for (const value of values) {
    if (value < low) low = value;
    if (value > high) high = value;
  }
  const steps = (scale.length - 1) / (high - low || 1);
  const codes = Int16Array.from(values, (value) => (Number.isNaN(value) ? -1 : (value - low) * steps + 0.5));
  return onScale(annotation.name, { codes, low, high }, scale);
}

function byCategories(annotation, codes, names) {
  const counts = new Uint32Array(names.length);
  for (const code of codes) if (code >= 0) counts[code]++;
  const entries = names.map((label, code) => ({ code, label, count: counts[code] }));
  const key = entries.filter((entry) => entry.count).slice(0, MOST_IN_KEY);
  return { title: annotation.name, codes, colours: annotation.colours, key, absent: "Missing" };
}

function onScale(title, { codes, low, high }, colours) {
  const last = colours.length - 1;
  const marked = high > low ? [last, last / 2, 0] : [0];
  const key = marked.map((code) => ({ code, label: rounded(low + ((high - low) * code) / last) }));
  return { title, codes, colours, key, absent: "No value here", isScale: true };
}
