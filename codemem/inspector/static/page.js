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

// The second half of a double click may reach another replica, or land on a button of the next page.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button, .button")) event.preventDefault();
});
