// The theme takes n, p, a comma and a full stop to turn the page, and s and f to search. So a
// reader who typed outside a field would lose a run, a drawing or a text. Only / is left to it.
document.addEventListener("keydown", (event) => {
  const isSearching = event.target instanceof Element && event.target.closest(".md-search");
  if (/^[a-z,.]$/.test(event.key) && !isSearching) event.stopPropagation();
});
