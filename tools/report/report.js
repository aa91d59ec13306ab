// Adds what needs a script. The page is whole without it, and the choice is not kept here.
"use strict";

for (const code of document.querySelectorAll(".code pre")) {
  const button = Object.assign(document.createElement("button"), { type: "button", textContent: "Copy" });
  button.addEventListener("click", async () => {
    getSelection().selectAllChildren(code);
    const copied = await navigator.clipboard?.writeText(code.textContent).then(() => true, () => false);
    button.textContent = copied ? "Copied" : "Selected";
  });
  button.addEventListener("blur", () => (button.textContent = "Copy"));
  code.before(button);
}

// In a notebook's frame, a link to a part of the page would load the notebook itself.
for (const link of document.querySelectorAll("nav a")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    const part = document.querySelector(link.getAttribute("href"));
    // This link speaks of the recommendation, which is the first choice.
    if (part.id === "apply") document.getElementById("choice-1")?.click();
    part.tabIndex = -1;
    part.focus({ preventScroll: true });
    part.scrollIntoView();
  });
}

// Paper cannot be unfolded.
addEventListener("beforeprint", () => {
  const folded = [...document.querySelectorAll("details:not([open])")];
  for (const part of folded) part.open = true;
  addEventListener("afterprint", () => folded.forEach((part) => (part.open = false)), { once: true });
});
