// Going through the scenes by keyboard. For testing they come in order; for training, the most doubtful first.
const Review = (() => {
  const annotator = byId("annotator");
  const DOUBLE_TAP_MS = 400; // as phones count one
  let [work, order, place] = [null, [], 0];
  // Who is reviewing belongs to this visit to the page. It outlasts a reload, and the next visitor starts afresh.
  let name = history.state?.name ?? Verdicts.madeUpName();

  function open(purpose) {
    Verdicts.takeInOld(purpose);
    work = new Verdicts(purpose, name);
    const trust = (scene) => (purpose === "training" ? (meanOver(scene, film.quality) ?? 1) : 0);
    order = scenes.toSorted((first, second) => trust(first) - trust(second));
    for (const element of document.querySelectorAll("[data-purpose]")) element.hidden = element.dataset.purpose !== purpose;
    const mark = (scene, at) => make("button", { title: `Scene ${scene.number + 1}`, tabIndex: -1, onclick: () => go(at) });
    byId("scene-marks").replaceChildren(...order.map(mark));
    const left = order.findIndex((scene) => scene.start === history.state?.at);
    become(name, left < 0 ? firstUnrated() : left);
  }

  /** Show a person's own verdicts, from the scene `at` or else their first unrated one. */
  function become(person, at) {
    work = new Verdicts(work.purpose, (name = person));
    annotator.value = work.isUnnamed ? "" : name;
    byId("saved").textContent = "";
    go(at ?? firstUnrated(), Player.cue);
  }

  /** A first name signs the verdicts given so far. Any later one is another person's. */
  function takeName(at) {
    const named = new Verdicts(work.purpose, annotator.value.trim() || (work.isUnnamed ? name : Verdicts.madeUpName()));
    if (named.name === name) return;
    const signs = work.canBeNamed && work.list.length > 0;
    if (signs) work.handOver(named);
    become(named.name, signs ? place : at);
  }

  function go(to, show = Player.play) {
    place = clamp(to, 0, order.length - 1);
    const scene = order[place];
    byId("scene-name").textContent = `Scene ${scene.number + 1} of ${scenes.length}`;
    byId("scene-times").textContent = `${clock(scene.start)} to ${clock(scene.end)}`;
    const still = (start, each) => Pictures.still(scene.first + each, clock(start), () => playFilm(start, scene.end));
    byId("scene-shots").replaceChildren(...edges.slice(scene.first, scene.stop).map(still));
    byId("evidence").replaceChildren(...(work.purpose === "training" ? evidence(scene) : []));
    show(film, scene.first, scene.start, scene.end);
    showVerdicts();
    history.replaceState({ name, at: scene.start }, "");
  }

  function evidence(scene) {
    return facts([
      ["Trailer label", verdictName(meanOver(scene, film.labels))],
      ["Annotation", verdictName(meanOver(scene, film.people))],
      ["Label quality", meanOver(scene, film.quality)],
      ["Predicted score", meanOver(scene, film.scores)],
    ]);
  }

  const ratings = (person) => person.list.filter((verdict) => verdict.highlight !== "unrated");
  const covers = (verdict, scene) => Math.max(verdict.start - scene.start, scene.end - verdict.end) < film.frame_s / 2;

  /** "yes", "no" or "" for each scene, in the order of the review. */
  function given() {
    const verdicts = ratings(work);
    return order.map((scene) => verdicts.find((verdict) => covers(verdict, scene))?.highlight ?? "");
  }

  const firstUnrated = () => given().indexOf("");

  function showVerdicts() {
    const verdicts = given();
    verdicts.forEach((verdict, at) => {
      const mark = byId("scene-marks").children[at];
      [mark.dataset.verdict, mark.ariaCurrent] = [verdict, String(at === place)];
    });
    for (const verdict of ["yes", "no"]) byId(verdict).ariaPressed = String(verdicts[place] === verdict);
    const earlier = ratings(work).filter((verdict) => !scenes.some((scene) => covers(verdict, scene))).length;
    byId("rated").textContent = [
      `${verdicts.filter(Boolean).length} of ${counted(order.length, "scene")} rated`,
      earlier && `${counted(earlier, "verdict")} from before the scenes changed will be saved too`,
      !work.isKept && "This browser will not keep them: save before you leave",
    ].filter(Boolean).join(". ");
    showOthers();
  }

  /** Only their names and how much they did, so that a blind review stays blind. */
  function showOthers() {
    const buttons = Verdicts.all(work.purpose).filter((other) => !other.isSameAs(work)).map((other) => {
      const unsaved = other.list.some((verdict) => !verdict.saved) ? ", not saved" : "";
      const text = ` (${ratings(other).length} rated${unsaved})`;
      return make("button", { onclick: ({ detail }) => detail > 1 || become(other.name) }, make("bdi", {}, other.name), text);
    });
    byId("others").replaceChildren(...(buttons.length ? [make("small", {}, "Continue as"), ...buttons] : []));
  }

  function rate(verdict) {
    work.rate(order[place], verdict);
    byId("saved").textContent = "";
    if (verdict !== "unrated" && place < order.length - 1) go(place + 1);
    else showVerdicts();
  }

  function save() {
    const orElse = byId("others").hasChildNodes() ? ", or choose your name above" : "";
    if (!work.list.length) return byId("saved").replaceChildren(`Rate a scene first${orElse}.`);
    const command = film.commands[work.purpose === "test" && film.can_be_scored ? "evaluate" : "build"];
    const advice = `Downloaded ${download(work)}. Move it into the film's folder in the library or the overlay, and run `;
    byId("saved").replaceChildren(advice, make("code", {}, command));
    showVerdicts();
  }

  const actions = {
    yes: () => rate("yes"),
    no: () => rate("no"),
    clear: () => rate("unrated"),
    previous: () => go(place - 1),
    next: () => go(place + 1),
    replay: () => Player.toggle() || go(place),
    save,
    forget: () => become(Verdicts.madeUpName()),
  };
  // The others act once for a double click or a held key, or they would rate scenes that nobody has seen.
  const repeats = (id) => id === "previous" || id === "next";

  let tapped = -Infinity;
  for (const [id, action] of Object.entries(actions)) {
    byId(id).onclick = ({ detail, pointerType, timeStamp }) => {
      const isSecond = detail > 1 || timeStamp - tapped < DOUBLE_TAP_MS; // not every browser counts taps in `detail`
      if (pointerType === "touch") tapped = timeStamp;
      if (!isSecond || repeats(id)) action();
    };
  }
  // A button that the mouse pressed gives up the focus, so that Space goes on playing and pausing.
  addEventListener("click", ({ detail, target }) => work && detail && target.closest("button, a")?.blur());

  // Leaving the box keeps the scene, as the click that left it may be a verdict on that scene.
  annotator.addEventListener("change", () => work && takeName(place));
  addEventListener("storage", () => work && showVerdicts());

  const keys = { y: "yes", n: "no", u: "clear", arrowleft: "previous", arrowright: "next", " ": "replay", s: "save" };
  addEventListener("keydown", (event) => {
    if (!work || isBrowserShortcut(event)) return;
    if (event.target === annotator) {
      if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
      takeName();
      return annotator.blur();
    }
    if (event.target.matches("button") && [" ", "Enter"].includes(event.key)) return event.repeat && event.preventDefault();
    // On a keyboard of another script, a key goes by its place.
    const key = /^[^\0-\x7f]$/.test(event.key) ? event.code.replace("Key", "") : event.key;
    const id = keys[key.toLowerCase()];
    if (!id) return;
    event.preventDefault();
    event.stopPropagation();
    if (!event.repeat || repeats(id)) actions[id]();
  }, { capture: true });

  return { open, close: () => (work = null) };
})();
