// Playing a stretch of the film or of a trailer from its own file. Where the browser cannot, a picture stands in.
const Player = (() => {
  const frame = byId("player");
  const [image, video, button, caption, close] = frame.children;
  const INSIDE_S = 0.01; // so that rounding cannot show the frame before a cut
  const unplayable = new Set();
  let cued = null;
  let origin = null; // the timestamp of the file's first picture, from which our times count
  let screenInSight = true;

  /** `of` is the film or a trailer, and `picture` is shown until its file plays. Nothing is read before that. */
  function cue(of, picture, start, end = Infinity) {
    video.pause();
    cued = { of, picture, start, end, started: false };
    Pictures.show(image, picture);
    const trouble = whyNot(of);
    caption.textContent = trouble && `${clock(start)}. ${trouble}`;
    [video.hidden, button.hidden, caption.hidden] = [true, Boolean(trouble), !trouble];
  }

  function whyNot({ source }) {
    if (!source) return "The video's file was out of reach when this page was made. To play it, make the page again with the file in place.";
    return unplayable.has(source) ? "This browser cannot play the file, or it has moved. Look at that time in a video player." : "";
  }

  function start() {
    cued.started = true;
    float();
    if (whyNot(cued.of)) return;
    if (video.getAttribute("src") !== cued.of.source) {
      origin = null;
      Object.assign(video, { src: cued.of.source, preload: "auto" });
      video.requestVideoFrameCallback((_, first) => {
        origin ??= first.mediaTime;
        seek();
      });
    } else if (origin !== null) seek();
  }

  function seek() {
    if (!cued.started) return;
    video.currentTime = origin + cued.start + INSIDE_S;
    [video.hidden, button.hidden] = [false, true];
    video.play().catch(() => {}); // refused or interrupted, which leaves it paused at the right frame
  }

  function giveUp() {
    unplayable.add(video.getAttribute("src"));
    cue(cued.of, cued.picture, cued.start, cued.end);
  }

  function follow() {
    const time = video.currentTime - origin;
    if (time >= cued.end - 0.05 && !video.paused) {
      video.pause();
      cued.started = false;
      cued.end = Infinity;
    }
    Player.onTime(cued.of === film ? time : null);
    if (!video.paused) requestAnimationFrame(follow);
  }

  const float = () => frame.classList.toggle("floating", !screenInSight && Boolean(cued?.started));

  video.addEventListener("loadedmetadata", () => video.videoWidth || giveUp());
  video.addEventListener("error", giveUp);
  video.addEventListener("playing", follow);
  video.addEventListener("seeked", () => video.paused && follow());
  button.addEventListener("click", start);
  close.addEventListener("click", () => {
    cue(cued.of, cued.picture, cued.start, cued.end);
    float();
  });
  new IntersectionObserver(
    (entries) => {
      screenInSight = entries.at(-1).intersectionRatio > 0.4;
      float();
    },
    { threshold: 0.4 },
  ).observe(byId("screen"));

  return {
    cue,
    play(...stretch) {
      cue(...stretch);
      start();
    },
    /** Pause, or go on. Gives false if there is nothing under way to go on with. */
    toggle() {
      if (video.hidden || (video.paused && !cued.started)) return false;
      if (video.paused) video.play().catch(() => {});
      else video.pause();
      return true;
    },
    onTime() {},
  };
})();

const playFilm = (start, end) => Player.play(film, shotAt(start), start, end);
