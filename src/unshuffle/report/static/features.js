// The features that the map can be coloured by, found by name or by id.

const MISSING_SHADE = 15;

class Features {
  constructor(sets) {
    this.sets = sets;
  }

  /** For each feature its set, its place in that, its id and its label. */
  all() {
    this.loaded ??= Promise.all(this.sets.map((set) => this.listed(set))).then((lists) => lists.flat());
    return this.loaded;
  }

  async listed(set) {
    const ids = await unpacked(set.ids);
    const names = set.names ? await unpacked(set.names) : ids;
    return ids.map((id, place) => {
      const label = names[place].startsWith(id) ? names[place] : `${names[place]} (${id})`;
      return { set, place, id, label, name: names[place] };
    });
  }

  async matching(query, most) {
    const features = await this.all();
    const byName = matches(features.map((feature) => feature.name), query, most);
    const byLabel = matches(features.map((feature) => feature.label), query, most);
    return [...new Set([...byName, ...byLabel])].slice(0, most).map((place) => features[place]);
  }

  /** The one that the text names exactly, whatever its case. */
  async named(text) {
    const wanted = text.trim();
    const features = await this.all();
    const spellings = (feature) => [feature.label, feature.id, feature.name];
    const isAlike = (spelling) => spelling.toLowerCase() === wanted.toLowerCase();
    const exact = features.find((feature) => spellings(feature).includes(wanted));
    return exact ?? features.find((feature) => spellings(feature).some(isAlike));
  }

  /** Each sample's shade or -1, and the values that the first and last shade stand for. */
  async shadesOf({ set, place }) {
    const [bytes, ranges, places] = await Promise.all([set.shades, set.ranges, set.places].map(unpacked));
    const start = (place * 2 * bytes.length) / ranges.length;
    const codes = Int16Array.from(places, (at) => {
      const shade = at < 0 ? MISSING_SHADE : (bytes[start + (at >> 1)] >> (4 * (at & 1))) & 15;
      return shade === MISSING_SHADE ? -1 : shade;
    });
    return { codes, low: ranges[2 * place], high: ranges[2 * place + 1] };
  }
}
