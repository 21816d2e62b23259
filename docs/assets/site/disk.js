// Opened from a disk, links to folders would give listings, and browsers refuse what search,
// downloads and the live pages need. So mend the links, and say how to serve the site.
if (location.protocol === "file:") {
  document.documentElement.classList.add("from-disk");
  const note = document.createElement("p");
  note.className = "disk-path";
  note.role = "status";
  for (const link of document.querySelectorAll("a")) {
    if (link.protocol !== "file:") continue;
    if (link.pathname.endsWith("/")) link.pathname += "index.html";
    if (!link.hasAttribute("download")) continue;
    link.onclick = (event) => {
      event.preventDefault(); // or the file's text would replace the page
      const path = decodeURIComponent(link.pathname).replace(/^\/(?=\w:)/, ""); // as in C:/
      link.parentElement?.after(note);
      note.textContent = `This file is already on your disk, at ${path}`;
    };
  }
}
