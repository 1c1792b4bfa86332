// The address chooses the view. The overview is not even built until it is asked for, so a blind review stays blind.
function showView() {
  const links = [...document.querySelectorAll("nav a")];
  const name = links.some((link) => link.hash === location.hash) ? location.hash.slice(1) : "overview";
  const view = name === "overview" ? "overview" : "review";
  for (const link of links) link.ariaCurrent = String(link.hash === `#${name}`);
  for (const part of document.querySelectorAll("[data-view]")) part.hidden = part.dataset.view !== view;
  document.body.classList.toggle("reviewing", view === "review");
  Review.close();
  if (view === "review") Review.open(name);
  else Overview.open();
}

addEventListener("hashchange", showView);
showView();
