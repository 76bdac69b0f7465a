// Forms, for every page and for plugins' panels. One that fails keeps what was typed, and says why.
//   data-api="METHOD URL"  sends it to the API as JSON, and then updates the page or goes to the URL in data-then.
//   data-changes           with data-api, leaves out the text fields that the person has not changed.
//   data-download          fetches the file at its action, and saves it.

import { refresh } from "./live.js";
import { api, request, signOut } from "./session.js";
import { element, problem, toast } from "./shared.js";

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.matches("[data-api], [data-download]")) return;
  event.preventDefault();
  if (form.ariaBusy === "true" || (form.dataset.confirm && !confirm(form.dataset.confirm))) return;
  form.querySelector(".notice")?.remove();
  form.ariaBusy = "true";
  try {
    await (form.dataset.api ? send(form) : download(form));
  } catch (error) {
    if (form.isConnected && form.querySelector("label")) form.append(problem(error.message));
    else toast(error.message, true);
  }
  form.ariaBusy = "false";
});

const isLeftAlone = (field) => "changes" in field.form.dataset && field.value === field.defaultValue;

async function send(form) {
  const fields = [...form.elements].filter((field) => field.name && !field.dataset.repeats && !isLeftAlone(field));
  const body = Object.fromEntries(fields.map((f) => [f.name, f.type === "checkbox" ? f.checked : f.value]));
  const [{ done, secret, then }, panel] = [form.dataset, form.closest("[data-panel]")];
  const result = await api(...form.dataset.api.split(" "), fields.length || "changes" in form.dataset ? body : undefined);
  if (secret) await showOnce(secret, result.token ?? result.link);
  if (then) return location.assign(then.replace("{id}", result.id));
  if (done) toast(done);
  form.closest("dialog")?.close();
  if (!panel) await refresh().catch(() => location.reload());
  if (!form.isConnected) panel?.append(Object.assign(form, { hidden: true })); // The panel was filled again meanwhile.
  form.reset();
  form.dispatchEvent(new CustomEvent("saved", { bubbles: true, detail: result }));
}

async function download(form) {
  const waiting = form.appendChild(Object.assign(element("p", "Preparing the file…", "notice"), { role: "status" }));
  try {
    const response = await request(`${form.getAttribute("action")}?${new URLSearchParams(new FormData(form))}`);
    const name = decodeURIComponent(response.headers.get("Content-Disposition").split("''").at(-1));
    const link = Object.assign(element("a"), { href: URL.createObjectURL(await response.blob()), download: name });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60000);
  } finally {
    waiting.remove();
  }
}

// Show a new token or link in a dialog. The promise resolves when the dialog closes.
function showOnce(explanation, secret) {
  const dialog = document.getElementById("secret");
  dialog.querySelector("span").textContent = explanation;
  dialog.querySelector("input").value = secret;
  dialog.showModal();
  dialog.querySelector("input").select();
  return new Promise((closed) => dialog.addEventListener("close", closed, { once: true }));
}

function askForName({ renames, name }) {
  const form = document.querySelector("#renaming form");
  form.querySelector(".notice")?.remove();
  form.querySelector("h2").textContent = `Rename ${name}`;
  [form.dataset.api, form.elements.name.value] = [`PATCH ${renames}`, name];
  form.closest("dialog").showModal();
}

document.addEventListener("click", ({ target }) => {
  if (target.dataset.renames) askForName(target.dataset);
  if (target.matches("[data-close]")) target.closest("dialog").close();
  if (target.id === "sign-out") signOut().catch((error) => toast(error.message, true));
});

// A field with data-repeats="NAME" must match the field of that name.
document.addEventListener("input", ({ target: { form } }) => {
  for (const again of form?.querySelectorAll("[data-repeats]") ?? []) {
    again.setCustomValidity(again.value === form.elements[again.dataset.repeats].value ? "" : "The two passwords differ.");
  }
});

for (const zone of document.querySelectorAll("input[name=zone]")) zone.value = Intl.DateTimeFormat().resolvedOptions().timeZone;
