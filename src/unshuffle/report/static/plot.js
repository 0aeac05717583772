// The map as a Bokeh plot. Its points are painted into one image, because drawing 100,000 of them
// one by one would take about a second.

const FONT = "system-ui, Helvetica, Arial, sans-serif";
const MARGINS = { left: 62, right: 12 };
const FAINT = "#e8ebee";

const rgbOf = (colour) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));

/** The pixels of a disc around its centre, each with the share of it that the disc covers. */
function disc(radius, width) {
  const reach = Math.ceil(radius);
  const pixels = [];
  for (let down = -reach; down <= reach; down++) {
    for (let across = -reach; across <= reach; across++) {
      const cover = Math.min(1, radius + 0.5 - Math.hypot(across, down));
      if (cover > 0) pixels.push([4 * (down * width + across), cover]);
    }
  }
  const offsets = Int32Array.from(pixels, (pixel) => pixel[0]);
  return { reach, offsets, covers: Float32Array.from(pixels, (pixel) => pixel[1]) };
}

class SamplePlot {
  constructor(holder, x, y, axes, scaled) {
    Object.assign(this, { holder, x, y, axes });
    this.picture = new Bokeh.ColumnDataSource({ data: { image: [], x: [], y: [], dw: [], dh: [] } });
    this.labels = new Bokeh.ColumnDataSource({ data: { x: [], y: [], text: [] } });
    this.ring = new Bokeh.ColumnDataSource({ data: { x: [], y: [] } });
    const wheel = new Bokeh.WheelZoomTool({ modifiers: { ctrl: true }, zoom_on_axis: false });
    this.plot = Bokeh.Plotting.figure({
      x_range: [0, 1],
      y_range: [0, 1],
      tools: ["pan", wheel],
      toolbar_location: null,
      outline_line_color: "#dde1e6",
      min_border_left: MARGINS.left,
      min_border_right: MARGINS.right,
    });
    this.plot.toolbar.active_scroll = wheel;
    this.addGlyphs();
    [this.plot.xaxis, this.plot.yaxis].forEach((axis, at) => this.style(axis, axes[at].label, scaled));
    this.plot.grid.visible = false;
    this.reset();
    for (const range of [this.plot.x_range, this.plot.y_range]) range.change.connect(() => this.repaintSoon());
  }

  addGlyphs() {
    const field = (name) => ({ field: name });
    const place = { x: field("x"), y: field("y") };
    this.plot.image_rgba({ ...place, image: field("image"), dw: field("dw"), dh: field("dh"), source: this.picture });
    this.plot.text({
      ...place,
      text: field("text"),
      source: this.labels,
      text_font: { value: FONT },
      text_font_size: "11px",
      text_color: "#1d232a",
      text_align: "center",
      text_baseline: "middle",
      background_fill_color: "white",
      background_fill_alpha: 0.8,
      padding: 2,
      border_radius: 3,
    });
    this.plot.scatter({ ...place, source: this.ring, size: 16, fill_color: null, line_color: "#1d232a", line_width: 2 });
  }

  style(axis, label, scaled) {
    axis.axis_label = new Bokeh.PlainText({ text: label }); // or Bokeh would read $$ as TeX
    axis.axis_label_text_font = FONT;
    axis.axis_label_text_font_style = "normal";
    axis.major_label_text_font = FONT;
    axis.axis_line_color = null;
    axis.minor_tick_line_color = null;
    axis.major_tick_line_color = "#9aa3ad";
    if (!scaled) axis.ticker = new Bokeh.FixedTicker({ ticks: [] });
  }

  async show() {
    this.view = await Bokeh.Plotting.show(this.plot, this.holder);
  }

  /** Fit the plot to its place on the page, and all samples into it, with equal units. */
  reset() {
    this.width = Math.max(120, this.holder.clientWidth - MARGINS.left - MARGINS.right);
    this.height = Math.round(0.72 * this.width);
    this.plot.setv({ frame_width: this.width, frame_height: this.height });
    const [across, up] = this.axes;
    this.wholeUnit = 1.12 * Math.max(across.span / this.width, up.span / this.height);
    this.look(across.low + across.span / 2, up.low + up.span / 2, this.wholeUnit);
  }

  /** `unit` is the length of a pixel on the axes. */
  look(x, y, unit) {
    this.plot.x_range.setv({ start: x - (unit * this.width) / 2, end: x + (unit * this.width) / 2 });
    this.plot.y_range.setv({ start: y - (unit * this.height) / 2, end: y + (unit * this.height) / 2 });
  }

  get unit() {
    return (this.plot.x_range.end - this.plot.x_range.start) / this.width;
  }

  /** Move by some pixels, and zoom by a factor. */
  move(across, up, zoom = 1) {
    const middle = (range) => (range.start + range.end) / 2;
    const x = middle(this.plot.x_range) + across * this.unit;
    const y = middle(this.plot.y_range) + up * this.unit;
    this.look(x, y, this.unit / zoom);
  }

  /** `order` lists the samples from the bottom up. A code without a colour is drawn faintly. */
  draw(codes, colours, order) {
    Object.assign(this, { codes, order, palette: colours.map((colour) => rgbOf(colour ?? FAINT)) });
    this.repaint();
  }

  repaintSoon() {
    cancelAnimationFrame(this.request);
    if (this.order) this.request = requestAnimationFrame(() => this.repaint());
  }

  repaint() {
    const sharpness = Math.min(2, Math.ceil(devicePixelRatio));
    const width = sharpness * this.width;
    const height = sharpness * this.height;
    const { x_range: across, y_range: up } = this.plot;
    const room = Math.sqrt((this.width * this.height) / this.x.length) * Math.sqrt(this.wholeUnit / this.unit);
    const { reach, offsets, covers } = disc(sharpness * Math.min(5, Math.max(1, 0.18 * room)), width);
    const pixels = new Uint8Array(4 * width * height).fill(255);
    const { x, y, codes, palette } = this;
    const [left, bottom, perUnit] = [across.start, up.start, sharpness / this.unit];
    for (const sample of this.order) {
      const column = Math.floor((x[sample] - left) * perUnit);
      const row = Math.floor((y[sample] - bottom) * perUnit);
      if (column < reach || row < reach || column >= width - reach || row >= height - reach) continue;
      const colour = palette[codes[sample] + 1];
      const centre = 4 * (row * width + column);
      for (let part = 0; part < offsets.length; part++) {
        const at = centre + offsets[part];
        pixels[at] += (colour[0] - pixels[at]) * covers[part];
        pixels[at + 1] += (colour[1] - pixels[at + 1]) * covers[part];
        pixels[at + 2] += (colour[2] - pixels[at + 2]) * covers[part];
      }
    }
    const { ndarray } = Bokeh.require("core/util/ndarray");
    const image = ndarray(pixels.buffer, { dtype: "uint32", shape: [height, width] });
    this.picture.data = { image: [image], x: [left], y: [bottom], dw: [across.end - left], dh: [up.end - bottom] };
  }

  /** Write each text in the middle of the samples whose code is its place in the list. */
  label(codes, texts) {
    const members = texts.map(() => []);
    codes.forEach((code, sample) => members[code]?.push(sample));
    const present = [...texts.keys()].filter((code) => members[code].length);
    const median = (values, code) => {
      const some = members[code].filter((_, at) => at % Math.ceil(members[code].length / 500) === 0);
      return Float32Array.from(some, (sample) => values[sample]).sort()[some.length >> 1];
    };
    // Beside a small group, which the label would hide.
    const lift = (code) => (members[code].length < 50 ? 20 * this.wholeUnit : 0);
    this.labels.data = {
      x: present.map((code) => median(this.x, code)),
      y: present.map((code) => median(this.y, code) + lift(code)),
      text: present.map((code) => texts[code]),
    };
  }

  /** Ring one sample, or none for -1. */
  mark(sample) {
    this.ring.data = sample < 0 ? { x: [], y: [] } : { x: [this.x[sample]], y: [this.y[sample]] };
  }

  /** `listener` gets the sample under the pointer, or -1. */
  onPointer(listener) {
    const point = (event) => listener(this.nearest(event.x, event.y));
    this.plot.on_event("mousemove", point);
    this.plot.on_event("tap", point);
    this.plot.on_event("mouseleave", () => listener(-1));
  }

  nearest(x, y) {
    let best = -1;
    let least = (14 * this.unit) ** 2;
    for (let sample = 0; sample < this.x.length; sample++) {
      const distance = (this.x[sample] - x) ** 2 + (this.y[sample] - y) ** 2;
      if (distance < least) {
        best = sample;
        least = distance;
      }
    }
    return best;
  }

  /** Where a sample is, in pixels from the top left of the plot. */
  placeOf(sample) {
    const { x_scale: across, y_scale: up } = this.view.frame;
    return [across.compute(this.x[sample]), up.compute(this.y[sample])];
  }

  /** The plot with a key beside it, whose lines are pairs of a colour and a text. */
  savePng(title, lines) {
    const plot = this.view.export("png").canvas;
    const ratio = devicePixelRatio;
    const height = Math.max(plot.height, ratio * (40 + 18 * lines.length));
    const canvas = element("canvas", { width: plot.width + 260 * ratio, height });
    const pen = canvas.getContext("2d");
    pen.fillStyle = "white";
    pen.fillRect(0, 0, canvas.width, canvas.height);
    pen.drawImage(plot, 0, 0);
    pen.setTransform(ratio, 0, 0, ratio, plot.width, 0);
    pen.font = `13px ${FONT}`;
    [["white", title], ...lines].forEach(([colour, text], line) => {
      pen.fillStyle = colour;
      pen.fillRect(4, 10 + 18 * line, 11, 11);
      pen.fillStyle = "#1d232a";
      pen.fillText(text, line ? 22 : 4, 20 + 18 * line, 230);
    });
    canvas.toBlob((blob) => download(blob, "map.png"));
  }
}
