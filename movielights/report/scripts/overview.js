// The overview: the ranked moments, the timeline, disputed scenes, and each trailer's shots beside the film's.
const Overview = (() => {
  let isBuilt = false;

  /** Its picture is of its first shot, which is what a click starts to play. */
  function momentRow({ rank, start_s: start, end_s: end, first_shot: shot, score }) {
    return make(
      "button",
      { className: "moment", onclick: () => Player.play(film, shot, start, end) },
      make("small", {}, rank),
      Pictures.still(shot),
      make("div", {}, clock(start), make("small", {}, `${(end - start).toFixed(1)} s`)),
      make("b", {}, score.toFixed(2)),
    );
  }

  function dispute({ shot, shots, yes, no }) {
    const scene = scenes[film.scene[shot]];
    const still = Pictures.still(shot, clock(edges[shot]), () => playFilm(edges[shot], scene.end));
    const extent = `Scene ${scene.number + 1}, ${shots.length} of ${counted(scene.stop - scene.first, "shot")}`;
    const caption = `${extent}\nHighlight: ${yes.join(", ")}\nNot: ${no.join(", ")}`;
    return make("figure", {}, still, make("figcaption", {}, caption));
  }

  /** `side` is "trailer" or "movie". */
  function matchStill(video, match, side) {
    const [start, end] = [match[`${side}_start_s`], match[`${side}_end_s`]];
    const { name = null, time_s: time = start } = match[`${side}_still`] ?? {};
    const caption = `${video === film ? "film" : "trailer"} ${clock(time)}`;
    return Pictures.still(name, caption, () => Player.play(video, name, start, end));
  }

  const isExact = (match) => match.trailer_still?.is_exact && (match.rejected_because || match.movie_still?.is_exact);

  function whyInexact(trailer) {
    if (!film.is_pictured || trailer.matches.every(isExact)) return "";
    const fault = "Some frames are missing, as";
    if (!film.source || !trailer.source) return `${fault} a video was out of reach. Make the page again with it in place.`;
    if (film.ran_out_of_time) return `${fault} the time for seeking ran out. Each movielights report adds more, and --only chooses the film.`;
    return `${fault} seeking in the video did not give them.`;
  }

  function trailerCard(trailer) {
    function pair(match) {
      const scene = film.scene[shotAt(match.movie_still?.time_s ?? (match.movie_start_s + match.movie_end_s) / 2)];
      const isLoose = match.trailer_still && match.movie_still && !isExact(match);
      const caption = `Scene ${scene + 1}, match ${match.score.toFixed(2)}${isLoose ? ". Not the same instant" : ""}`;
      const stills = [matchStill(trailer, match, "trailer"), matchStill(film, match, "movie")];
      return make("figure", {}, ...stills, make("figcaption", {}, caption));
    }
    const alone = (match) =>
      make("figure", {}, matchStill(trailer, match, "trailer"), make("figcaption", {}, match.rejected_because));

    const found = trailer.matches.filter((match) => !match.rejected_because);
    const rejected = trailer.matches.filter((match) => match.rejected_because);
    const [summary, why] = [`${trailer.found} of ${counted(trailer.shots, "shot")} found in the film`, whyInexact(trailer)];
    return make(
      "section",
      { className: "card" },
      make("header", {}, make("h2", {}, "Trailer: ", make("bdi", {}, trailer.name)), make("small", {}, summary)),
      make("p", { className: "quiet", hidden: !why }, why),
      make("div", { className: "pairs" }, ...found.map(pair)),
      make("h3", { hidden: !rejected.length }, "Rejected"),
      make("div", { className: "rejected" }, ...rejected.map(alone)),
    );
  }

  function open() {
    const { first_shot: shot = 0, start_s: start = 0, end_s: end = duration } = film.moments[0] ?? {};
    Player.cue(film, shot, start, end);
    if (isBuilt) return;
    isBuilt = true;
    byId("moments").append(...film.moments.map(momentRow));
    byId("disputes")?.append(...film.reviews.disputes.map(dispute));
    byId("trailers").append(...film.trailers.map(trailerCard));
    startTimeline();
  }

  return { open };
})();
