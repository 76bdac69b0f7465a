// Plugins' panels. Each is fetched separately, and fetched again with its form's fields when that form is submitted.

import { element } from "./shared.js";

const panels = [...document.querySelectorAll("[data-panel]")];
const latest = new Map();

async function load(panel, query = latest.get(panel)?.query ?? panel.dataset.fields ?? "") {
  const request = { query };
  latest.set(panel, request);
  panel.ariaBusy = "true";
  const response = await fetch(`${panel.dataset.panel}?${query}`).catch(() => null);
  const page = new DOMParser().parseFromString((await response?.text()) ?? "", "text/html");
  if (latest.get(panel) !== request) return;
  const focused = panel.contains(document.activeElement) && document.activeElement.name;
  const failure = page.querySelector("[role=alert]")?.textContent ?? "This panel could not be loaded.";
  const succeeded = response?.ok && !response.redirected;
  panel.replaceChildren(...(succeeded ? page.body.childNodes : [element("p", failure, "notice bad")]));
  if (focused) panel.querySelector(`[name="${CSS.escape(focused)}"]`)?.focus();
  panel.ariaBusy = "false";
  delete panel.dataset.typed;
}

// Reload the panels, except any in which the user has typed.
export const refreshPanels = () => panels.filter((panel) => !panel.dataset.typed).forEach((panel) => load(panel));

for (const panel of panels) {
  panel.addEventListener("input", () => (panel.dataset.typed = "true"));
  panel.addEventListener("submit", (event) => {
    if (event.target.dataset.api || event.target.hasAttribute("action")) return;
    event.preventDefault();
    load(panel, new URLSearchParams(new FormData(event.target, event.submitter)));
  });
}
refreshPanels();
