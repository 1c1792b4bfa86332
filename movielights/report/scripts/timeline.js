// The timeline: zooming, dragging, pointing and clicking.
function startTimeline() {
  const [canvas, tip, playhead] = ["timeline", "tip", "playhead"].map(byId);
  const GAP = 6;
  const LEAST_SPAN_S = Math.min(4, duration);
  const lanes = makeLanes();
  const height = lanes.reduce((sum, lane) => sum + lane.height + GAP, -GAP);
  let [due, drag, playing] = [false, null, null];

  const view = {
    start: 0,
    end: duration,
    width: 1,
    x: (time) => ((time - view.start) / (view.end - view.start)) * view.width,
    redraw() {
      if (!due) requestAnimationFrame(draw);
      due = true;
    },
  };
  const timeAt = ({ offsetX }) => view.start + (offsetX / view.width) * (view.end - view.start);

  function draw() {
    due = false;
    if (!canvas.clientWidth) return;
    view.width = canvas.clientWidth;
    Object.assign(canvas, { width: view.width * devicePixelRatio, height: height * devicePixelRatio });
    Object.assign(canvas.dataset, { start: view.start, end: view.end });
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, { font: `11px ${getComputedStyle(canvas).fontFamily}`, textAlign: "center", textBaseline: "middle" });
    for (const lane of lanes) {
      pen.save();
      pen.fillStyle = lane.ground;
      pen.fillRect(0, 0, view.width, lane.height);
      lane.draw(pen, view);
      pen.restore();
      pen.translate(0, lane.height + GAP);
    }
    showPlayhead(playing);
  }

  function showPlayhead(time) {
    playing = time;
    playhead.hidden = time === null;
    playhead.style.left = `${view.x(time)}px`;
  }

  function look(start, span) {
    view.start = clamp(start, 0, duration - span);
    view.end = view.start + span;
    view.redraw();
  }

  const move = (share) => look(view.start + share * (view.end - view.start), view.end - view.start);

  function zoom(factor, around = playing > view.start && playing < view.end ? playing : (view.start + view.end) / 2) {
    const span = clamp((view.end - view.start) / factor, LEAST_SPAN_S, duration);
    look(around - (view.x(around) / view.width) * span, span);
  }

  function point(event) {
    const shot = shotAt(timeAt(event));
    const content = { blank: "blank", card: "title card or credits", titled: "text over footage" }[film.content[shot]];
    if (tip.dataset.shot !== String(shot)) {
      tip.dataset.shot = shot;
      const rows = facts([
        [`Shot ${shot + 1}, scene ${film.scene[shot] + 1}`, clock(edges[shot])],
        ["Content", content],
        ["Predicted score", film.scores?.[shot]],
        ["Trailer label", verdictName(film.labels?.[shot])],
        ["Annotation", verdictName(film.people?.[shot])],
        ["Label quality", film.quality?.[shot]],
        ...film.tags.map((tag) => [`# ${tag.name}`, tag.scores[shot]]),
      ]);
      tip.replaceChildren(Pictures.still(shot), make("dl", {}, ...rows));
    }
    tip.hidden = false;
    const left = event.clientX + (event.clientX + 16 + tip.offsetWidth < innerWidth ? 16 : -16 - tip.offsetWidth);
    Object.assign(tip.style, { left: `${left}px`, top: `${Math.max(8, event.clientY - tip.offsetHeight - 12)}px` });
  }

  canvas.addEventListener("wheel", (event) => {
    const isSideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (!isSideways && event.deltaY > 0 && view.end - view.start >= duration) return; // the page scrolls on
    event.preventDefault();
    if (isSideways) move(event.deltaX / view.width);
    else zoom(Math.exp(-event.deltaY / 300), timeAt(event));
  }, { passive: false });
  canvas.addEventListener("pointerdown", (event) => {
    drag = { x: event.clientX, moved: false };
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!drag) return point(event);
    if (!drag.moved && Math.abs(event.clientX - drag.x) < 4) return;
    move((drag.x - event.clientX) / view.width);
    [drag, tip.hidden] = [{ x: event.clientX, moved: true }, true];
  });
  canvas.addEventListener("pointerup", (event) => {
    if (drag && !drag.moved) playFilm(edges[shotAt(timeAt(event))]);
  });
  canvas.addEventListener("lostpointercapture", () => (drag = null));
  canvas.addEventListener("pointerleave", () => (tip.hidden = true));
  const keys = { "+": [zoom, 2], "=": [zoom, 2], "-": [zoom, 0.5], ArrowLeft: [move, -0.2], ArrowRight: [move, 0.2] };
  addEventListener("keydown", (event) => {
    const [action, amount] = keys[event.key] ?? [];
    if (!action || isBrowserShortcut(event) || !canvas.clientWidth) return;
    event.preventDefault();
    event.stopPropagation(); // or a video that has the focus would seek as well
    action(amount);
  }, { capture: true });
  byId("zoom-in").onclick = () => zoom(2);
  byId("zoom-out").onclick = () => zoom(0.5);
  byId("zoom-fit").onclick = () => look(0, duration);

  for (const lane of lanes) {
    const style = `height: ${lane.height}px; line-height: ${lane.height}px; margin-top: ${lane.bare ? 0 : GAP}px`;
    byId("lane-names").append(make("div", { style, title: lane.name }, lane.name));
  }
  canvas.style.height = `${height}px`;
  Player.onTime = showPlayhead;
  new ResizeObserver(view.redraw).observe(canvas);
  draw();
}
