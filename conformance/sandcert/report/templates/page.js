const form = document.querySelector(".filters");
const rows = [...document.querySelectorAll("[data-kind]")];

function filter() {
  const text = form.elements.text.value.trim().toLowerCase();
  const kind = form.elements.kind.value;
  for (const row of rows) {
    const heading = (row.querySelector("summary") ?? row).textContent.toLowerCase();
    row.hidden = !heading.includes(text) || (kind !== "" && !row.dataset.kind.split(" ").includes(kind));
  }
  for (const group of document.querySelectorAll(".group")) {
    group.hidden = !group.querySelector("[data-kind]:not([hidden])");
  }
  form.querySelector("output").value = `${rows.filter((row) => !row.hidden).length} of ${rows.length} shown`;
}

function reveal() {
  const row = document.getElementById(decodeURIComponent(location.hash.slice(1)));
  if (!row?.dataset.kind) return;
  form.reset();
  filter();
  row.open = true;
  row.scrollIntoView();
}

form.hidden = false;
form.addEventListener("input", filter);
form.addEventListener("submit", (event) => event.preventDefault());
addEventListener("hashchange", reveal);
// A printed report must not leave out what a filter was hiding.
addEventListener("beforeprint", () => { form.reset(); filter(); });
filter();
reveal();
