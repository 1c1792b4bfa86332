// Downloading a person's verdicts as a highlights.csv.

/** Gives the file's name. It holds the date, so that no review takes the place of another in the film's folder. */
function download(work) {
  const date = new Date(1000 * work.markSaved()).toISOString().slice(0, 19).replaceAll(/[-:]/g, "");
  // An apostrophe keeps a spreadsheet from running the name as a formula.
  const annotator = `"${work.name.replace(/^[=+\-@＝＋－＠]/, "'$&").replaceAll('"', '""')}"`;
  // With only three decimals, the point could be taken to mark thousands.
  const row = ({ start, end, highlight, saved }) =>
    [start.toFixed(6), end.toFixed(6), annotator, highlight, work.purpose, film.video_id, saved].join(",");
  const rows = work.list.toSorted((first, second) => first.start - second.start).map(row);
  const text = ["\ufeffstart,end,annotator,highlight,purpose,review_of,saved", ...rows, ""].join("\r\n");

  // 24 characters each of the title and the person keep the name within 255 bytes, in any script.
  const plain = (words) => [...words.replace(/[^\p{L}\p{M}\p{N}]+/gu, "-")].slice(0, 24).join("").replace(/^-|-$/g, "");
  const parts = [plain(film.title), film.video_id.slice(0, 6), work.purpose, plain(work.name), date].filter(Boolean);
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  const link = make("a", { href, download: `${parts.join("-")}.highlights.csv` });
  link.click();
  return link.download;
}
