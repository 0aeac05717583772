// The map with its controls: which groups, which colours, and what is known of one sample.

const MOST_ON_CARD = 12; // annotations
const MOST_SUGGESTED = 20;
const MOVES = {
  ArrowLeft: [-40, 0],
  ArrowRight: [40, 0],
  ArrowUp: [0, 40],
  ArrowDown: [0, -40],
  "+": [0, 0, 1.5],
  "-": [0, 0, 1 / 1.5],
};

/** A fixed order in which no group lies on top of the others. */
function shuffled(count) {
  const order = Uint32Array.from({ length: count }, (_, at) => at);
  let state = 1;
  for (let at = count - 1; at > 0; at--) {
    state = (state * 48271) % 2147483647;
    const other = state % (at + 1);
    [order[at], order[other]] = [order[other], order[at]];
  }
  return order;
}

/** The samples of `order` by their layer, which counts from 0, and otherwise as they were. */
function inLayers(order, layerOf) {
  const layers = [];
  for (const sample of order) (layers[layerOf(sample)] ??= []).push(sample);
  return [].concat(...layers.filter(Boolean));
}

class Explorer {
  constructor(data) {
    this.data = data;
    this.features = new Features(data.features);
    this.feature = null; // that colours the map
    this.singled = null; // the code whose samples alone are coloured
    this.turn = 0; // of the latest choice; the data of an earlier one may arrive later
  }

  async start() {
    const [x, y] = await Promise.all(
      this.data.axes.map(async ({ steps, low, span }) =>
        Float64Array.from(await unpacked(steps), (step) => low + (span * step) / 65535),
      ),
    );
    byId("explorer").hidden = false;
    this.order = shuffled(x.length);
    this.plot = new SamplePlot(byId("map"), x, y, this.data.axes, this.data.scaled);
    this.addChoices();
    this.addSearches();
    this.addTools();
    await this.recolour();
    await this.plot.show();
    this.plot.onPointer((sample) => this.describe(sample));
    document.body.classList.add("exploring");
  }

  addChoices() {
    const { groupings, annotations, level, colourBy } = this.data;
    const options = (texts) => texts.map((text, place) => new Option(text, place));
    byId("level").append(...options(groupings.map((grouping) => grouping.title)));
    byId("level").value = groupings.findIndex((grouping) => grouping.level === level);
    byId("level").parentNode.hidden = groupings.length < 2;
    byId("colour-by").append(...options(annotations.map((annotation) => annotation.name)));
    const chosen = annotations.findIndex((annotation) => annotation.name === colourBy);
    if (chosen >= 0) byId("colour-by").value = chosen;
    byId("level").onchange = () => {
      byId("colour-by").value = "groups";
      this.choose(null);
    };
    byId("colour-by").onchange = () => this.choose(null);
  }

  addSearches() {
    byId("gene").parentNode.hidden = !this.data.features.length;
    suggest(byId("gene"), async (query) => {
      const features = await this.features.matching(query, MOST_SUGGESTED);
      return features.map((feature) => feature.label);
    });
    byId("gene").onchange = () => this.colourByFeature(byId("gene").value);
    suggest(byId("sample"), async (query) => {
      const ids = await unpacked(this.data.ids);
      return matches(ids, query, MOST_SUGGESTED).map((sample) => ids[sample]);
    });
    byId("sample").onchange = () => this.find(byId("sample").value);
  }

  addTools() {
    byId("zoom-in").onclick = () => this.plot.move(...MOVES["+"]);
    byId("zoom-out").onclick = () => this.plot.move(...MOVES["-"]);
    byId("zoom-reset").onclick = () => this.plot.reset();
    byId("save-map").onclick = () => this.plot.savePng(this.colouring.title, this.keyLines);
    byId("save-drawn").onclick = () => saveSvg(document.querySelector("[data-name=samples] img"), "samples");
    byId("map").onkeydown = (event) => {
      if (!MOVES[event.key] || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      this.plot.move(...MOVES[event.key]);
    };
    addEventListener("resize", () => this.plot.reset());
  }

  get grouping() {
    return this.data.groupings[byId("level").value];
  }

  async colourByFeature(text) {
    const feature = text.trim() ? await this.features.named(text) : null;
    if (feature === undefined) {
      byId("map-note").textContent = `This report has no feature called “${text}”.`;
      return;
    }
    byId("colour-by").value = feature ? "feature" : "groups";
    await this.choose(feature);
  }

  choose(feature) {
    this.feature = feature;
    this.singled = null;
    byId("gene").value = feature?.label ?? "";
    return this.recolour();
  }

  async chosenColouring() {
    const { annotations, scale } = this.data;
    if (this.feature) return onScale(this.feature.name, await this.features.shadesOf(this.feature), scale);
    const annotation = annotations[byId("colour-by").value];
    return annotation ? byAnnotation(annotation, scale) : byGroups(this.grouping);
  }

  async recolour() {
    const turn = ++this.turn;
    const [colouring, groups] = await Promise.all([this.chosenColouring(), unpacked(this.grouping.codes)]);
    if (turn !== this.turn) return;
    this.colouring = colouring;
    const { marks } = this.grouping;
    const needsLabels = marks.length >= (groups.length > 1000 || colouring.codes !== groups ? 2 : 8);
    this.plot.label(groups, needsLabels ? marks : []);
    this.paint();
    this.writeKey();
    byId("map-note").textContent = this.note();
  }

  paint() {
    const { codes, colours, isScale } = this.colouring;
    const isShown = (code) => this.singled === null || code === this.singled;
    const layerOf = (sample) => (isScale ? codes[sample] + 1 : Number(codes[sample] >= 0 && isShown(codes[sample])));
    const shown = colours.map((colour, code) => (isShown(code) ? colour : null));
    this.plot.draw(codes, [this.absentColour, ...shown], inLayers(this.order, layerOf));
  }

  /** On a scale, grey would pass for a low value. */
  get absentColour() {
    return this.colouring.isScale ? "#f6efe2" : this.data.grey;
  }

  writeKey() {
    const { title, key, codes, colours, absent, isScale } = this.colouring;
    const entries = key.map((entry) => ({ ...entry, colour: colours[entry.code] }));
    if (codes.includes(-1)) entries.push({ label: absent, colour: this.absentColour });
    this.keyLines = entries.map(({ colour, label, count }) => [colour, count ? `${label} (n = ${whole(count)})` : label]);
    const lines = entries.map(({ code, label, count, colour }) => {
      const swatch = element("span", { className: "swatch" });
      swatch.style.background = colour;
      const canBeSingled = !isScale && code !== undefined;
      const line = canBeSingled ? button("", () => this.single(code, line)) : element("div");
      if (canBeSingled) line.ariaPressed = false;
      line.append(swatch, element("span", {}, label), element("span", { className: "quiet" }, count ? whole(count) : ""));
      return line;
    });
    byId("key").replaceChildren(element("b", {}, title), ...lines);
  }

  single(code, line) {
    this.singled = this.singled === code ? null : code;
    for (const other of byId("key").querySelectorAll("button")) {
      other.ariaPressed = other === line && this.singled !== null;
    }
    this.paint();
  }

  note() {
    const { codes } = this.colouring;
    if (this.feature?.set.ofGroups) {
      return "Each sample has its group's mean. The report has room for the samples' own values only of the markers and the most variable features.";
    }
    if (this.feature) {
      const known = codes.filter((code) => code >= 0).length;
      return `The prepared values${known < codes.length ? ` of ${whole(known)} of the samples` : ""}.`;
    }
    const drawn = `${whole(codes.length)} of ${whole(this.data.total)} samples are drawn.`;
    return [this.grouping.note, codes.length < this.data.total ? drawn : ""].join(" ").trim();
  }

  async find(text) {
    const ids = await unpacked(this.data.ids);
    const [sample = -1] = text.trim() ? matches(ids, text, 1) : [];
    byId("map-note").textContent = text.trim() && sample < 0 ? `No sample on the map is called “${text}”.` : this.note();
    this.plot.reset();
    await this.plot.view.ready;
    await this.describe(sample);
  }

  async describe(sample) {
    if (sample === this.described) return;
    this.described = sample;
    this.plot.mark(sample);
    const card = byId("card");
    card.hidden = true;
    if (sample < 0) return;
    const [ids, facts] = await Promise.all([unpacked(this.data.ids), this.factsOf(sample)]);
    if (sample !== this.described) return;
    const rows = facts.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]);
    card.replaceChildren(element("b", {}, ids[sample]), element("dl", {}, ...rows));
    card.hidden = false;
    const [x, y] = this.plot.placeOf(sample);
    const isLeft = x < byId("map").clientWidth / 2;
    card.style.left = `${Math.max(0, isLeft ? x + 16 : x - 16 - card.offsetWidth)}px`;
    card.style.top = `${Math.max(0, Math.min(y, byId("map").clientHeight - card.offsetHeight))}px`;
  }

  async factsOf(sample) {
    const { annotations } = this.data;
    const colouredBy = annotations[byId("colour-by").value];
    const listed = new Set([colouredBy, ...annotations.slice(0, MOST_ON_CARD)].filter(Boolean));
    const facts = await Promise.all(
      [...listed].map(async ({ name, values, names }) => {
        const value = (await unpacked(values))[sample];
        const text = names ? (await unpacked(names))[value] : Number.isNaN(value) ? null : rounded(value);
        return [name, text ?? "–"];
      }),
    );
    const group = (await unpacked(this.grouping.codes))[sample];
    return this.grouping.marks.length > 1 ? [["group", this.grouping.names[group] ?? "none"], ...facts] : facts;
  }
}
