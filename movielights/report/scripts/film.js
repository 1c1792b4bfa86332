// The film's data, as film.py wrote it, and what all the other scripts share.
const byId = (id) => document.getElementById(id);
const film = JSON.parse(byId("film").textContent);
const edges = film.edges_s;
const duration = edges.at(-1);

/** Each scene's number, its first shot, the shot after its last, and its times. */
const scenes = [];
film.scene.forEach((number, shot) => {
  scenes[number] ??= { number, first: shot, start: edges[shot] };
  Object.assign(scenes[number], { stop: shot + 1, end: edges[shot + 1] });
});

const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

function shotAt(time) {
  let [low, high] = [0, edges.length - 2];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (edges[middle] <= time) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** The mean by time of a value per shot over a scene, or null if it has none. */
function meanOver(scene, values) {
  let [sum, time] = [0, 0];
  for (let shot = scene.first; values && shot < scene.stop; shot++) {
    if (values[shot] === null) continue;
    sum += values[shot] * (edges[shot + 1] - edges[shot]);
    time += edges[shot + 1] - edges[shot];
  }
  return time ? sum / time : null;
}

function clock(time) {
  const text = new Date(1000 * time).toISOString();
  return time >= 3600 ? text.slice(11, 19).replace(/^0/, "") : text.slice(14, 19).replace(/^0/, "");
}

/** Children that are strings become text, never markup. */
function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** The children of a <dl>, from pairs of a name and a value. Those with no value are left out. */
function facts(pairs) {
  const text = (value) => (typeof value === "number" ? value.toFixed(2) : value);
  return pairs
    .filter(([, value]) => value !== null && value !== undefined)
    .flatMap(([name, value]) => [make("dt", {}, name), make("dd", {}, text(value))]);
}

const isBrowserShortcut = (event) => event.ctrlKey || event.metaKey || event.altKey;

const counted = (number, thing) => `${number} ${thing}${number === 1 ? "" : "s"}`;

const verdictName = (label) => (label === null || label === undefined ? null : label >= 0.5 ? "highlight" : "no");
