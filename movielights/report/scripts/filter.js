// Narrowing the list of films as a title is typed.
document.getElementById("filter").addEventListener("input", ({ target }) => {
  for (const name of document.querySelectorAll(".films .name")) {
    name.parentElement.hidden = !name.textContent.toLowerCase().includes(target.value.toLowerCase());
  }
});
