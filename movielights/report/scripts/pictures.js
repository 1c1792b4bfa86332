// Thumbnails. A chunk of them is read, from this page or from a script beside it, when one is first to be seen.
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

  async function show(image, video, shot) {
    if (!film.pictured.includes(video)) return;
    const name = `${video}/${Math.floor(shot / film.shots_per_chunk)}`;
    if (!chunks.has(name)) chunks.set(name, load(name));
    const asked = (image.dataset.shows = `${video}/${shot}`);
    const jpeg = (await chunks.get(name))[shot % film.shots_per_chunk];
    if (image.dataset.shows === asked) image.src = `data:image/jpeg;base64,${jpeg}`;
  }

  const whenSeen = new WeakMap();
  const watcher = new IntersectionObserver(
    (entries) => {
      for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
        watcher.unobserve(target);
        show(target, ...whenSeen.get(target));
      }
    },
    { rootMargin: "200px" },
  );

  /** A framed thumbnail, which is a button if it has something to do. */
  function still(video, shot, caption, onclick) {
    const image = make("img", { alt: "" });
    whenSeen.set(image, [video, shot]);
    watcher.observe(image);
    const label = caption ? [make("span", {}, caption)] : [];
    return make(onclick ? "button" : "div", { className: "still", onclick }, image, ...label);
  }

  return { show, still, arrive: (name, chunk) => waiting.get(name)(chunk) };
})();
