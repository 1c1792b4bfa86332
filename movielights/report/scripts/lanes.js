// The timeline's lanes. Each draws itself on a canvas whose origin is its own top left corner.
// `view` has the times at the edges, the width, `x(time)`, and `redraw()`.
function makeLanes() {
  const style = getComputedStyle(document.documentElement);
  const colour = (name) => style.getPropertyValue(`--${name}`);
  const TICKS_S = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600];
  const images = new Map();

  /** Wide boxes get a gap between them, and narrow ones at least a pixel. */
  function box(pen, view, start, end, top, height, least = 1) {
    const [left, right] = [Math.round(view.x(start)), Math.round(view.x(end))];
    pen.fillRect(left, top, Math.max(least, right - left - (right - left > 5)), height);
  }

  function perShot(name, height, paint) {
    function draw(pen, view) {
      for (let shot = shotAt(view.start); shot <= shotAt(view.end); shot++) {
        const [tint, share = 1, alpha = 1] = paint(shot) ?? [];
        if (!tint) continue;
        Object.assign(pen, { fillStyle: tints[tint], globalAlpha: alpha });
        box(pen, view, edges[shot], edges[shot + 1], height * (1 - share), height * share);
      }
    }
    return { name, height, draw };
  }

  function spans(name, height, tint, items, textTint = "page") {
    function draw(pen, view) {
      for (const { start, end, text = "" } of items.filter((item) => item.end > view.start && item.start < view.end)) {
        pen.fillStyle = tints[tint];
        box(pen, view, start, end, 0, height, 2);
        const [left, right] = [Math.max(0, view.x(start)), Math.min(view.width, view.x(end))];
        pen.fillStyle = tints[textTint];
        if (right - left > pen.measureText(text).width + 4) pen.fillText(text, (left + right) / 2, height / 2 + 1);
      }
    }
    return { name, height, draw };
  }

  function ruler(pen, view) {
    const step = TICKS_S.find((each) => view.x(each) - view.x(0) > 80) ?? 7200;
    Object.assign(pen, { fillStyle: tints.quiet, textAlign: "left" });
    for (let time = Math.floor(view.start / step) * step; time < view.end; time += step) {
      pen.fillRect(Math.round(view.x(time)), 4, 1, 12);
      pen.fillText(clock(time), view.x(time) + 5, 10);
    }
  }

  /** Tiles keep their places in the film as it is dragged, so that few new thumbnails are needed. */
  function filmstrip(pen, view) {
    const [width, height] = [80, 45];
    const step = width / (view.x(1) - view.x(0));
    for (let tile = Math.floor(view.start / step); tile * step < view.end; tile++) {
      const shot = shotAt((tile + 0.5) * step);
      if (!images.has(shot)) {
        images.set(shot, make("img", { onload: view.redraw }));
        Pictures.show(images.get(shot), shot);
      }
      const image = images.get(shot);
      if (!image.naturalWidth) continue;
      const scale = Math.min(image.naturalWidth / width, image.naturalHeight / height);
      const crop = [(image.naturalWidth - width * scale) / 2, (image.naturalHeight - height * scale) / 2];
      pen.drawImage(image, ...crop, width * scale, height * scale, view.x(tile * step), 0, width - 1, height);
    }
  }

  const names = ["page", "text", "quiet", "muted", "score", "trailer", "label", "people", "doubt", "tag"];
  const tints = Object.fromEntries(names.map((name) => [name, colour(name)]));
  const moments = film.moments.map((each) => ({ start: each.start_s, end: each.end_s, text: each.rank }));
  const chosen = film.scene.map(() => false);
  for (const moment of film.moments) chosen.fill(true, moment.first_shot, moment.last_shot + 1);
  const matches = film.trailers
    .flatMap((trailer) => trailer.matches.filter((match) => !match.rejected_because))
    .map((match) => ({ start: match.movie_start_s, end: match.movie_end_s }));
  const disputed = new Set(film.reviews?.disputes.flatMap((dispute) => dispute.shots));
  const { scores, labels, people, quality } = film;

  return [
    { name: "", height: 18, draw: ruler, bare: true },
    film.is_pictured && { name: "Picture", height: 45, draw: filmstrip },
    moments.length && spans("Highlights", 16, "score", moments),
    scores && perShot("Predicted score", 60, (shot) => ["score", scores[shot], chosen[shot] ? 1 : 0.42]),
    spans("Scenes", 16, "muted", scenes.map((scene) => ({ ...scene, text: scene.number + 1 })), "text"),
    perShot("Shots", 12, (shot) => (film.content[shot] === "footage" ? ["muted", 1, shot % 2 ? 1 : 0.7] : null)),
    film.trailers.length && spans("Trailer matches", 14, "trailer", matches),
    labels && perShot("Trailer labels", 14, (shot) => (labels[shot] ? ["label"] : null)),
    people && perShot("Annotations", 14, (shot) => (people[shot] === null ? null : [people[shot] ? "people" : "muted"])),
    disputed.size && perShot("Disputed", 14, (shot) => (disputed.has(shot) ? ["doubt"] : null)),
    quality && perShot("Label quality", 24, (shot) =>
      quality[shot] === null ? null : [quality[shot] < 0.5 ? "doubt" : "muted", Math.max(quality[shot], 0.12)]),
    ...film.tags.map((tag) => perShot(`# ${tag.name}`, 14, (shot) => ["tag", 1, tag.scores[shot] ?? 0])),
  ].filter(Boolean).map((lane) => ({ ...lane, ground: lane.bare ? "transparent" : tints.page }));
}
