// Narrowing the list of films as a title is typed.
const filter = document.getElementById("filter");

function narrow() {
  const names = [...document.querySelectorAll(".films .name")];
  const plain = (text) => text.normalize().toLowerCase().trim();
  for (const name of names) name.parentElement.hidden = !plain(name.textContent).includes(plain(filter.value));
  const why = names.length ? `No film has “${filter.value.trim()}” in its title.` : "The store has no film yet.";
  document.getElementById("no-films").textContent = names.every((name) => name.parentElement.hidden) ? why : "";
}

filter.addEventListener("input", narrow);
addEventListener("pageshow", narrow); // going back to the page restores what was typed
