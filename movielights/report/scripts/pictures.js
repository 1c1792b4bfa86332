// A `picture` is the number of one of the film's shots, the name of a still, or null for none.
// It is read, from this page or from a file beside it, when it is first to be seen.
const Pictures = (() => {
  const chunks = new Map();
  const waiting = new Map();

  function load(name) {
    if (byId(name)) return Promise.resolve(JSON.parse(byId(name).textContent));
    return new Promise((resolve) => {
      waiting.set(name, resolve);
      document.head.append(make("script", { src: `${name}.js` }));
    });
  }

  async function address(picture) {
    const inline = (jpeg) => `data:image/jpeg;base64,${jpeg}`;
    if (typeof picture === "string") {
      const name = `stills/${picture}`;
      return byId(name) ? inline(await load(name)) : `${name}.jpg`;
    }
    const name = `${film.video_id}/${Math.floor(picture / film.shots_per_chunk)}`;
    if (!chunks.has(name)) chunks.set(name, load(name));
    return inline((await chunks.get(name))[picture % film.shots_per_chunk]);
  }

  async function show(image, picture) {
    image.dataset.shows = picture;
    if (picture === null || !film.is_pictured) return image.removeAttribute("src");
    const src = await address(picture);
    if (image.dataset.shows === String(picture)) image.src = src;
  }

  const whenSeen = new WeakMap();
  const watcher = new IntersectionObserver(
    (entries) => {
      for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
        watcher.unobserve(target);
        show(target, whenSeen.get(target));
      }
    },
    { rootMargin: "200px" },
  );

  /** A framed picture, which is a button if it has something to do. */
  function still(picture, caption, onclick) {
    const image = make("img", { alt: "" });
    whenSeen.set(image, picture);
    watcher.observe(image);
    const label = caption ? [make("span", {}, caption)] : [];
    const className = picture === null ? "still missing" : "still";
    return make(onclick ? "button" : "div", { className, onclick }, image, ...label);
  }

  return { show, still, arrive: (name, chunk) => waiting.get(name)(chunk) };
})();
