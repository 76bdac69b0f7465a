// Helpers for every page's script. Text is always inserted as text, never as HTML.

export const csrf = () => document.querySelector('meta[name="csrf"]').content;

// Fetch the current CSRF token, and return whether it changed. Signing in again changes it, and reloading the page to
// get it would lose unsaved work.
async function renewCsrf() {
  const page = new DOMParser().parseFromString(await (await fetch("/account")).text(), "text/html");
  const [old, fresh] = [csrf(), page.querySelector('meta[name="csrf"]')?.content];
  if (fresh) document.querySelector('meta[name="csrf"]').content = fresh;
  return fresh && fresh !== old;
}

// Call the API and return its JSON. Throws an Error whose message can be shown to the user.
export async function api(method, url, body, mayRetry = true) {
  let response;
  try {
    response = await fetch(url, {
      method,
      headers: { "X-CSRF-Token": csrf(), "Content-Type": "application/json" },
      body: body === undefined ? undefined : JSON.stringify(body),
    });
  } catch {
    throw new Error("Paperbook cannot be reached. Check that the change was made once it is back.");
  }
  if (response.status === 401) throw new Error("You have been signed out. Sign in again in another tab, and this page will carry on.");
  if (response.status === 403 && mayRetry && (await renewCsrf())) return api(method, url, body, false);
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(answer.error ?? `The server answered ${response.status}.`);
  return answer;
}

export function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

let toastTimer;
export function toast(text, bad = false) {
  const box = Object.assign(document.getElementById("toast"), { textContent: text, className: bad ? "bad" : "" });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (box.textContent = ""), bad ? 12000 : 5000);
}

// Load images only for elements that stay in view, so that scrolling fast through 3,000 pages queues no requests.
export function loadInView(root, holders, source) {
  const inView = new Set();
  let timer;
  const load = () => {
    for (const holder of inView) {
      const picture = holder.querySelector("img");
      if (!picture.src) picture.src = source(holder, picture);
    }
  };
  const observer = new IntersectionObserver(
    (entries) => {
      for (const entry of entries) inView[entry.isIntersecting ? "add" : "delete"](entry.target);
      clearTimeout(timer);
      timer = setTimeout(load, 70);
    },
    { root, rootMargin: "300px" },
  );
  for (const holder of holders) observer.observe(holder);
}
