// Uploading by drag and drop, or from the file chooser, with progress.

import { csrf, element } from "./shared.js";

const form = document.getElementById("upload");
const list = document.getElementById("uploads");
let sending = 0;

form.addEventListener("submit", (event) => event.preventDefault());
form.elements.file.addEventListener("change", ({ target }) => {
  uploadFiles([...target.files]);
  target.value = "";
});
for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (event) => {
    event.preventDefault(); // Otherwise the browser would navigate to the dropped PDF.
    form.classList.toggle("dragging", name === "dragover");
    if (name === "drop") uploadFiles([...event.dataTransfer.files]);
  });
}
addEventListener("beforeunload", (event) => sending && event.preventDefault());

async function uploadFiles(files) {
  if (!files.length) return;
  files.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  const uploads = form.elements.volumes.checked ? [files] : files.map((file) => [file]);
  const lines = uploads.map(addProgressRow);
  let bundle;
  sending++;
  for (const [index, upload] of uploads.entries()) bundle = await send(upload, lines[index]);
  sending--;
  if (bundle && uploads.length === 1 && !sending) location.assign(`/bundles/${bundle.id}`);
  else {
    const page = new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
    document.getElementById("bundles").replaceWith(page.getElementById("bundles") ?? "");
  }
}

function addProgressRow(files) {
  const name = element("span", files.map((file) => file.name).join(", "));
  const bar = Object.assign(element("progress"), { value: 0, ariaLabel: "Upload" });
  const statusText = element("p", "Waiting.", "note");
  list.appendChild(element("li")).append(name, bar, statusText);
  return { name, bar, statusText };
}

function send(files, { name, bar, statusText }) {
  const fail = (message) => {
    bar.remove();
    Object.assign(statusText, { textContent: message, className: "notice bad", role: "alert" });
    if (/password/.test(message)) form.querySelector("details").open = true;
  };
  const maxMb = Number(form.dataset.mostMb);
  if (files.reduce((sum, file) => sum + file.size, 0) > maxMb * 2 ** 20) {
    return fail(`The upload is larger than the limit of ${maxMb.toLocaleString("en")} MB.`);
  }
  const body = new FormData();
  for (const field of ["password", "note"]) body.append(field, form.elements[field].value);
  body.append("urgent", form.elements.urgent.checked);
  for (const file of files) body.append("file", file);

  return new Promise((resolve) => {
    const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
    statusText.textContent = "Sending…";
    request.upload.onprogress = ({ loaded, total }) => (bar.value = loaded / total);
    request.upload.onload = () => (statusText.textContent = "Checking the file…");
    request.onloadend = () => {
      if (request.status !== 202) {
        return resolve(fail(request.response?.error ?? "The upload broke off. Nothing was kept: send it again."));
      }
      bar.remove();
      name.replaceWith(Object.assign(element("a", name.textContent), { href: `/bundles/${request.response.id}` }));
      statusText.textContent = `Received: ${request.response.pages} pages.`;
      resolve(request.response);
    };
    request.open("POST", form.dataset.to);
    request.setRequestHeader("X-CSRF-Token", csrf());
    request.send(body);
  });
}
