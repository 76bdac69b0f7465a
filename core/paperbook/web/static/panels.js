// Plugins' panels. Each is fetched separately, and fetched again with its form's fields when that form is submitted.
// What was typed is kept in the browser's history, not in the URL, so that Back restores it and no log has it.

import { api, isClosed, request } from "./session.js";
import { button, parseHtml, problem, toast } from "./shared.js";

const panels = [...document.querySelectorAll("[data-panel]")];
const person = document.body.dataset.person;
const saved = history.state?.person === person ? history.state.panels : {};
const latest = new Map();

const stateOf = (panel) => (saved[panel.dataset.panel] ??= { typed: {} });
const save = () => history.replaceState({ ...history.state, person, panels: saved }, "");
// A list may have the same form in each row. What is typed in one that makes a change is kept only if it has an id.
const fieldsOf = (panel) =>
  [...panel.querySelectorAll(":is(input, select, textarea)[name]:not([type=password], [type=file])")].filter(
    ({ form, hidden }) => !hidden && !form?.matches("[data-api]:not([id])"),
  );
const prefixOf = (form) => `${form?.getAttribute("id") ?? ""}/`;
function keyOf({ form, name, type, value }) {
  return ["checkbox", "radio"].includes(type) ? [`${prefixOf(form)}${name}=${value}`, "checked"] : [prefixOf(form) + name, "value"];
}

async function load(panel) {
  const [state, query] = [stateOf(panel), new URLSearchParams(stateOf(panel).query)];
  for (const [name, value] of new URLSearchParams(panel.dataset.fields)) query.set(name, value);
  const loading = request(`${panel.dataset.panel}?${query}`).then((response) => response.text());
  latest.set(panel, loading);
  panel.ariaBusy = "true";
  const outcome = await loading.catch((error) => error);
  // Replacing the content now would lose a click that has begun, or close a dialog.
  while (panel.querySelector("button:active, dialog[open]")) await new Promise((later) => setTimeout(later, 100));
  if (latest.get(panel) !== loading || isClosed()) return;
  panel.ariaBusy = "false";
  if (panel.parentElement.matches(".panel, .hides")) panel.parentElement.hidden = typeof outcome === "string" && !outcome.trim();
  if (outcome instanceof Error) return showFailure(panel, outcome.message);
  const active = panel.contains(document.activeElement) ? document.activeElement : null;
  const [form, { name, selectionStart, selectionEnd }] = [active?.form?.getAttribute("id"), active ?? {}];
  panel.replaceChildren(...parseHtml(outcome).body.childNodes);
  for (const field of fieldsOf(panel)) {
    const [key, property] = keyOf(field);
    if (!(key in state.typed)) continue;
    field[property] = state.typed[key];
    field.closest("details")?.setAttribute("open", "");
  }
  const within = (form && document.getElementById(form)) || panel;
  const focused = active && within.querySelector(name ? `[name="${CSS.escape(name)}"]` : "input:not([type=hidden]), button, a");
  focused?.focus({ preventScroll: true });
  if (focused && name && typeof selectionStart === "number") focused.setSelectionRange(selectionStart, selectionEnd);
  panel.dispatchEvent(new Event("filled", { bubbles: true }));
}

// Keep the panel's fields, so that they can be corrected, and remove the results, which may be out of date.
function showFailure(panel, message) {
  const notice = problem(`${message} `);
  notice.append(button("Try again", () => load(panel), "plain"));
  const forms = [...panel.querySelectorAll("form:not([data-api]:not([id]))")];
  for (const part of forms.flatMap((form) => [...form.children])) if (!part.matches("label, input, select, textarea, button, :has(input, select, textarea)")) part.remove();
  panel.replaceChildren(notice, ...forms);
}

export const refreshPanels = () => Promise.all(panels.filter((panel) => !("waits" in panel.dataset)).map(load));

// Fill a panel again, with these fields in place of its form's if any are given.
function reload(panel, fields) {
  if (fields) Object.assign(stateOf(panel), { query: `${new URLSearchParams(fields)}`, typed: {} });
  save();
  return load(panel);
}

for (const panel of panels) {
  if (panel.dataset.script) import(panel.dataset.script).then((own) => own.default(panel, { api, request, toast, reload: (fields) => reload(panel, fields) }));
  panel.addEventListener("input", ({ target }) => {
    if (!fieldsOf(panel).includes(target)) return;
    for (const field of fieldsOf(panel).filter(({ name, form }) => name === target.name && form === target.form)) {
      const [key, property] = keyOf(field);
      stateOf(panel).typed[key] = field[property];
    }
    save();
  });
  for (const name of ["saved", "reset"]) {
    panel.addEventListener(name, ({ target }) => {
      const { typed } = stateOf(panel);
      for (const key of Object.keys(typed)) if (key.startsWith(prefixOf(target))) delete typed[key];
      save();
      if (name === "saved") load(panel);
    });
  }
  panel.addEventListener("submit", (event) => {
    if (event.target.matches("[data-api], [action]")) return;
    event.preventDefault();
    reload(panel, new FormData(event.target, event.submitter));
  });
}
addEventListener("hashchange", save);
const searched = panels.find((panel) => stateOf(panel).query);
refreshPanels().then(() => searched?.closest(".panel")?.scrollIntoView());
