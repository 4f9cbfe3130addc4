// Every view works without this script.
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

// The two halves of a double click could reach two replicas, and each would count its own.
const lastSent = new WeakMap();
document.addEventListener("submit", (event) => {
  if (event.timeStamp - (lastSent.get(event.target) ?? -Infinity) < 1000) event.preventDefault();
  else lastSent.set(event.target, event.timeStamp);
});
