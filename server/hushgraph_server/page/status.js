const KEY = "hushgraph-admin-token";
const REFRESH_MS = 3000;
const [form, field, notice, signOut, main] = [
  "#sign-in", "#token", "#notice", "#sign-out", "main",
].map((selector) => document.querySelector(selector));
let shown = null;
let timer;

function leave(message = "") {
  sessionStorage.removeItem(KEY);
  clearTimeout(timer);
  shown = null;
  main.replaceChildren();
  notice.textContent = message;
  form.hidden = false;
  signOut.hidden = true;
  field.focus();
}

function show(html) {
  notice.textContent = "";
  form.hidden = true;
  signOut.hidden = false;
  if (html === shown) return; // leaves a selection, or a screen reader's place, as it is
  shown = html;
  const page = new DOMParser().parseFromString(html, "text/html");
  main.replaceChildren(...page.querySelector("main").children);
  for (const time of main.querySelectorAll("time")) {
    const style = { dateStyle: "medium", timeStyle: "short" };
    time.textContent = new Date(time.dateTime).toLocaleString(undefined, style);
  }
}

async function refresh() {
  const token = sessionStorage.getItem(KEY);
  if (!token) return;
  try {
    const headers = { Authorization: `Bearer ${token}` };
    const response = await fetch(location.pathname, { headers, redirect: "error" });
    const html = await response.text();
    if (sessionStorage.getItem(KEY) !== token) return;
    if (response.status === 401) return leave("That is not this collector's admin token.");
    if (!response.ok) throw new Error(response.statusText);
    show(html);
  } catch {
    notice.textContent = "The collector does not answer, so this may be out of date. Trying again.";
  }
  clearTimeout(timer);
  timer = setTimeout(refresh, REFRESH_MS);
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  sessionStorage.setItem(KEY, field.value.trim());
  field.value = "";
  refresh();
});
signOut.addEventListener("click", () => leave());
refresh();
