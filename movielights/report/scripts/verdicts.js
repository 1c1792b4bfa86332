// The verdicts that this browser holds on this video. They are filed by purpose and by person, and never deleted.

/** The browser's storage. What it refuses is held here instead, for as long as the page is open. */
const Held = {
  unkept: new Map(),
  get(key) {
    try {
      return JSON.parse(this.unkept.get(key) ?? localStorage.getItem(key));
    } catch {
      return null;
    }
  },
  /** Gives whether the browser kept it. Null removes it. */
  set(key, value) {
    this.unkept.set(key, JSON.stringify(value));
    try {
      if (value === null) localStorage.removeItem(key);
      else localStorage.setItem(key, JSON.stringify(value));
    } catch {
      return false;
    }
    return this.unkept.delete(key);
  },
  keys() {
    try {
      return [...new Set([...this.unkept.keys(), ...Object.keys(localStorage)])];
    } catch {
      return [...this.unkept.keys()];
    }
  },
};

/**
 * One person's verdicts for one purpose. Each is `{start, end, highlight, saved}`, and no two overlap.
 * `highlight` is "yes", "no" or "unrated", and `saved` is when it was first saved, if it has been.
 * They are on stretches of time, so they stay true when the film's scenes are found anew.
 */
class Verdicts {
  #key;

  constructor(purpose, name) {
    Object.assign(this, { purpose, name });
    // Names that differ only in case are one annotator to the store too.
    this.#key = `${Verdicts.#prefix(purpose)}/${name.toUpperCase().toLowerCase()}`;
  }

  static #prefix(purpose) {
    return `movielights/${film.video_id}/${purpose}`;
  }

  /** Two people who give no name must not be taken for one who changed their mind. */
  static madeUpName() {
    return `unnamed ${Math.random().toString(36).slice(2, 8)}`;
  }

  /** Those of each person. */
  static all(purpose) {
    const keys = Held.keys().filter((key) => key.startsWith(`${Verdicts.#prefix(purpose)}/`));
    return keys.toSorted().map((key) => Held.get(key)).filter(Boolean).map(({ name }) => new Verdicts(purpose, name));
  }

  /** Pages from version 0.1 kept one set for whoever came. It goes to the name that they would have saved it under. */
  static takeInOld(purpose) {
    const old = Held.get(Verdicts.#prefix(purpose));
    if (!old) return;
    const work = new Verdicts(purpose, old.annotator?.trim() || old.unnamed || Verdicts.madeUpName());
    const verdicts = Object.entries(old.verdicts ?? {}).map(([times, highlight]) => {
      const [start, end] = times.split(",").map(Number);
      return { start, end, highlight };
    });
    const wasSaved = old.unnamed ? { lastSaved: Math.floor(Date.now() / 1000) } : {};
    if (!verdicts.length || work.#add(verdicts, wasSaved)) Held.set(Verdicts.#prefix(purpose), null);
    else Held.unkept.set(Verdicts.#prefix(purpose), "null");
  }

  /** Read afresh each time, as another tab may have added to it. */
  get #state() {
    return { verdicts: [], lastSaved: 0, ...Held.get(this.#key), name: this.name };
  }

  get list() {
    return this.#state.verdicts;
  }

  get isUnnamed() {
    return /^unnamed [0-9a-z]{1,6}$/.test(this.name);
  }

  /** Once a file has the made-up name, another name for the same verdicts would count as a second person. */
  get canBeNamed() {
    return this.isUnnamed && !this.#state.lastSaved;
  }

  get isKept() {
    return !Held.unkept.has(this.#key);
  }

  isSameAs(other) {
    return this.#key === other.#key;
  }

  /** A newer verdict takes its stretch from the older ones. What it leaves of them stays, if it lasts a frame. */
  #add(newer, changes = {}) {
    let { verdicts, ...rest } = this.#state;
    for (const added of newer) {
      const around = (old) => [{ ...old, end: added.start }, { ...old, start: added.end }];
      const lasts = (part) => part.end - part.start >= film.frame_s;
      const overlaps = (old) => old.start < added.end && added.start < old.end;
      verdicts = [...verdicts.flatMap((old) => (overlaps(old) ? around(old).filter(lasts) : old)), added];
    }
    return Held.set(this.#key, { ...rest, ...changes, verdicts });
  }

  rate({ start, end }, highlight) {
    this.#add([{ start, end, highlight }]);
  }

  handOver(named) {
    if (this.list.length && named.#add(this.list)) Held.set(this.#key, null);
  }

  /**
   * Dates the verdicts that are new, and gives the date. It is later than the last, even within one second.
   * The others keep theirs, so that saving again undoes nothing that the person has since saved from elsewhere.
   */
  markSaved() {
    const state = this.#state;
    const saved = Math.max(Math.floor(Date.now() / 1000), state.lastSaved + 1);
    Held.set(this.#key, { ...state, lastSaved: saved, verdicts: state.verdicts.map((each) => ({ saved, ...each })) });
    return saved;
  }
}
