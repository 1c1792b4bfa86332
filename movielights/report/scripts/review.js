// Going through the scenes by keyboard. For testing they come in order; for training, the most doubtful first.
const Review = (() => {
  const annotator = byId("annotator");
  let [work, order, place] = [null, [], 0];

  function open(purpose) {
    work = new Verdicts(purpose);
    const trust = (scene) => (purpose === "training" ? (meanOver(scene, film.quality) ?? 1) : 0);
    order = scenes.toSorted((first, second) => trust(first) - trust(second));
    for (const element of document.querySelectorAll("[data-purpose]")) element.hidden = element.dataset.purpose !== purpose;
    const mark = (scene, at) => make("button", { title: `Scene ${scene.number + 1}`, tabIndex: -1, onclick: () => go(at) });
    byId("scene-marks").replaceChildren(...order.map(mark));
    annotator.value = work.state.annotator;
    byId("saved").textContent = "";
    go(order.findIndex((scene) => Verdicts.times(scene) === work.state.at), Player.cue);
  }

  function go(to, show = Player.play) {
    place = clamp(to, 0, order.length - 1);
    const scene = order[place];
    work.change({ at: Verdicts.times(scene) });
    byId("scene-name").textContent = `Scene ${scene.number + 1} of ${scenes.length}`;
    byId("scene-times").textContent = `${clock(scene.start)} to ${clock(scene.end)}`;
    const still = (start, each) => Pictures.still(film.video_id, scene.first + each, clock(start), () => playFilm(start, scene.end));
    byId("scene-shots").replaceChildren(...edges.slice(scene.first, scene.stop).map(still));
    byId("evidence").replaceChildren(...(work.purpose === "training" ? evidence(scene) : []));
    show(film, scene.first, scene.start, scene.end);
    showVerdicts();
  }

  function evidence(scene) {
    return facts([
      ["Trailer label", verdictName(meanOver(scene, film.labels))],
      ["Annotation", verdictName(meanOver(scene, film.people))],
      ["Label quality", meanOver(scene, film.quality)],
      ["Predicted score", meanOver(scene, film.scores)],
    ]);
  }

  function showVerdicts() {
    const { verdicts } = work.state;
    const given = order.map((scene) => verdicts[Verdicts.times(scene)] ?? "");
    given.forEach((verdict, at) => {
      const mark = byId("scene-marks").children[at];
      [mark.dataset.verdict, mark.ariaCurrent] = [verdict, String(at === place)];
    });
    for (const verdict of ["yes", "no"]) byId(verdict).ariaPressed = String(given[place] === verdict);
    const warning = work.areKept ? "" : ". This browser will not keep them: save before you leave";
    const rated = given.filter(Boolean).length;
    byId("rated").textContent = `${rated} of ${order.length} scenes rated${warning}`;
    return rated;
  }

  function rate(verdict) {
    work.rate(order[place], verdict);
    byId("saved").textContent = "";
    if (verdict && place < order.length - 1) go(place + 1);
    else showVerdicts();
  }

  function save() {
    const next = work.purpose === "test" && !film.seen_by_model ? "evaluate" : "train";
    byId("saved").textContent = showVerdicts()
      ? `Downloaded ${work.save()}. Move it into the film's folder in the library or the overlay, and run movielights ${next}.`
      : "Rate a scene first.";
  }

  function forget() {
    if (!confirm("Forget the verdicts and the name that this browser holds? Saved files are not changed.")) return;
    work.change({ verdicts: {}, annotator: "", unnamed: null, at: null });
    open(work.purpose);
  }

  const actions = {
    yes: () => rate("yes"),
    no: () => rate("no"),
    clear: () => rate(undefined),
    previous: () => go(place - 1),
    next: () => go(place + 1),
    replay: () => Player.toggle() || go(place),
    save,
    forget,
  };
  const keys = { y: "yes", n: "no", u: "clear", arrowleft: "previous", arrowright: "next", " ": "replay", s: "save" };
  for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
  annotator.addEventListener("input", () => work.change({ annotator: annotator.value }));
  addEventListener("keydown", (event) => {
    if (!work || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target === annotator) return ["Enter", "Escape"].includes(event.key) && annotator.blur();
    // On a keyboard of another script, a key goes by its place.
    const key = /^[^\0-\x7f]$/.test(event.key) ? event.code.replace("Key", "") : event.key;
    const id = keys[key.toLowerCase()];
    if (!id) return;
    event.preventDefault();
    event.stopPropagation();
    document.activeElement.blur(); // or the space bar would also press the last button that was clicked
    if (!event.repeat || id === "previous" || id === "next") actions[id](); // a held key must not rate unseen scenes
  }, { capture: true });

  return { open, close: () => (work = null) };
})();
