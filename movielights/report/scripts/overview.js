// The overview: the ranked moments, the timeline, and each trailer's shots beside the film's.
const Overview = (() => {
  let isBuilt = false;
  const middleShot = (start, end) => shotAt((start + end) / 2);

  function momentRow({ rank, start_s: start, end_s: end, score }) {
    return make(
      "button",
      { className: "moment", onclick: () => playFilm(start, end) },
      make("small", {}, rank),
      Pictures.still(film.video_id, middleShot(start, end)),
      make("div", {}, clock(start), make("small", {}, `${(end - start).toFixed(1)} s`)),
      make("b", {}, score.toFixed(2)),
    );
  }

  function trailerCard(trailer) {
    function trailerStill(match) {
      const { trailer_start_s: start, trailer_end_s: end } = match;
      const row = trailer.matches.indexOf(match);
      return Pictures.still(trailer.video_id, row, `trailer ${clock(start)}`, () => Player.play(trailer, row, start, end));
    }
    function pair(match) {
      const { movie_start_s: start, movie_end_s: end } = match;
      const shot = middleShot(start, end);
      const inFilm = Pictures.still(film.video_id, shot, `film ${clock(start)}`, () => playFilm(start, end));
      const caption = `Scene ${film.scene[shot] + 1}, match ${match.score.toFixed(2)}`;
      return make("figure", {}, trailerStill(match), inFilm, make("figcaption", {}, caption));
    }
    const alone = (match) => make("figure", {}, trailerStill(match), make("figcaption", {}, match.rejected_because));

    const found = trailer.matches.filter((match) => !match.rejected_because);
    const rejected = trailer.matches.filter((match) => match.rejected_because);
    const summary = `${trailer.found} of ${trailer.shots} shots found in the film`;
    return make(
      "section",
      { className: "card" },
      make("header", {}, make("h2", {}, "Trailer: ", make("bdi", {}, trailer.name)), make("small", {}, summary)),
      make("div", { className: "pairs" }, ...found.map(pair)),
      make("h3", { hidden: !rejected.length }, "Rejected"),
      make("div", { className: "rejected" }, ...rejected.map(alone)),
    );
  }

  function open() {
    const { start_s: start = 0, end_s: end = duration } = film.moments[0] ?? {};
    Player.cue(film, middleShot(start, end), start, end);
    if (isBuilt) return;
    isBuilt = true;
    byId("moments").append(...film.moments.map(momentRow));
    byId("trailers").append(...film.trailers.map(trailerCard));
    startTimeline();
  }

  return { open };
})();
