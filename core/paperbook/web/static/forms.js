// Sends any form with data-api="METHOD URL" to the API as JSON. The page then reloads, unless data-then is "stay" or a
// URL to go to.

import { api, element, toast } from "./shared.js";

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.dataset.api) return;
  event.preventDefault();
  if (form.ariaBusy === "true" || (form.dataset.confirm && !confirm(form.dataset.confirm))) return;
  const fields = [...form.elements].filter((field) => field.name);
  const body = Object.fromEntries(fields.map((f) => [f.name, f.type === "checkbox" ? f.checked : f.value]));
  form.querySelector(".notice")?.remove();
  form.ariaBusy = "true";
  try {
    const result = await api(...form.dataset.api.split(" "), fields.length ? body : undefined);
    if (form.dataset.secret) await showOnce(form.dataset.secret, result.token ?? result.link);
    if (form.dataset.done) toast(form.dataset.done);
    if (form.dataset.then === "stay") form.reset();
    else if (form.dataset.then) location.assign(form.dataset.then.replace("{id}", result.id));
    else location.reload();
  } catch (error) {
    if (form.dataset.then === "/sign-in" && /signed out/.test(error.message)) location.assign("/sign-in");
    else if (form.matches(".row")) form.append(Object.assign(element("p", error.message, "notice bad"), { role: "alert" }));
    else toast(error.message, true);
  }
  form.ariaBusy = "false";
});

// Show a new token or link in a dialog. The promise resolves when the dialog closes.
function showOnce(explanation, secret) {
  const dialog = document.getElementById("secret");
  dialog.querySelector("span").textContent = explanation;
  dialog.querySelector("input").value = secret;
  dialog.showModal();
  dialog.querySelector("input").select();
  return new Promise((closed) => dialog.addEventListener("close", closed, { once: true }));
}

const local = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });
for (const time of document.querySelectorAll("time")) time.textContent = local.format(new Date(time.dateTime));
