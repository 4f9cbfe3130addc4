// Two shortcuts. Every view works without them.
document.addEventListener("keydown", (event) => {
  const field = event.target.closest("input, textarea");
  if (field && event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    field.form.requestSubmit();
  } else if (!field && event.key === "/" && !event.ctrlKey && !event.metaKey && !event.altKey) {
    event.preventDefault();
    const first = document.querySelector("[data-first]");
    if (first) first.focus();
    else document.querySelector("nav[aria-label=Views] a")?.click();
  }
});
