// One person's verdicts on this video for one purpose. The browser keeps them, and they are saved as a CSV file.
class Verdicts {
  #key;
  #unkept = {};
  /** False once the browser has refused to keep them. */
  areKept = true;

  constructor(purpose) {
    this.purpose = purpose;
    this.#key = `movielights/${film.video_id}/${purpose}`;
  }

  /** A verdict is filed under its scene's times, so that it stays true if the scenes are ever found anew. */
  static times(scene) {
    return `${scene.start},${scene.end}`;
  }

  /** Read afresh each time, as another tab may have added to it. `verdicts` has "yes" or "no" by times. */
  get state() {
    const blank = { verdicts: {}, annotator: "", at: null };
    try {
      return { ...blank, ...(this.areKept ? JSON.parse(localStorage.getItem(this.#key)) : this.#unkept) };
    } catch {
      this.areKept = false;
      return blank;
    }
  }

  change(changes) {
    this.#unkept = { ...this.state, ...changes };
    try {
      localStorage.setItem(this.#key, JSON.stringify(this.#unkept));
    } catch {
      this.areKept = false;
    }
  }

  rate(scene, verdict) {
    this.change({ verdicts: { ...this.state.verdicts, [Verdicts.times(scene)]: verdict } });
  }

  /** Downloads the rated scenes, and gives the file's name. Unrated scenes get no row, and so stay unrated. */
  save() {
    // Two people who give no name must not be taken for one who changed their mind.
    this.change({ unnamed: this.state.unnamed ?? `unnamed ${Math.random().toString(36).slice(2, 8)}` });
    const { verdicts, annotator, unnamed } = this.state;
    const name = annotator.trim() || unnamed;
    const cell = `"${name.replace(/^[=+\-@＝＋－＠]/, "'$&").replaceAll('"', '""')}"`;
    const rest = `${this.purpose},${film.video_id},${Math.floor(Date.now() / 1000)}`;
    const rows = scenes
      .map(Verdicts.times)
      .filter((times) => verdicts[times])
      .map((times) => `${times},${cell},${verdicts[times]},${rest}\r\n`);
    const file = new Blob(["\ufeffstart,end,annotator,highlight,purpose,review_of,saved\r\n", ...rows], { type: "text/csv" });

    const plain = (text) => [...text.replace(/[^\p{L}\p{M}\p{N}]+/gu, "-")].slice(0, 24).join("").replace(/^-|-$/g, "");
    const parts = [plain(film.title), film.video_id.slice(0, 6), this.purpose, plain(name)].filter(Boolean);
    const link = make("a", { href: URL.createObjectURL(file), download: `${parts.join("-")}.highlights.csv` });
    link.click();
    return link.download;
  }
}
