// The server renders everything. This only fetches its HTML again and puts it in place.
//   data-live=URL   keep this element like the one with its id at URL, every data-every seconds
//   data-into=ID    send this form without leaving the page, and show the reply's element ID
const FOCUSABLE = "a[href], button, input:not([type=hidden])";
const versions = new WeakMap();
const version = (element) => element.dataset.version ?? element.innerHTML;

async function load(url, options) {
  const response = await fetch(url, options);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

function fill(element, fresh) {
  const focused = [...element.querySelectorAll(FOCUSABLE)].find((each) => each === document.activeElement);
  versions.set(element, version(fresh));
  element.replaceChildren(...fresh.childNodes);
  // Only the very same control gets the focus back: a key must never press another row's button.
  const same = (each) => each.isEqualNode(focused) && each.form?.action === focused.form?.action;
  if (focused) ([...element.querySelectorAll(FOCUSABLE)].find(same) ?? element).focus({ preventScroll: true });
}

function paragraph(className, textContent) {
  return Object.assign(document.createElement("p"), { className, textContent });
}

// A question needs the keyboard within seconds, but takes it from nobody who is typing.
let beforeQuestion = null;
let callsWaiting = 0;
function offerQuestion(prompts) {
  const typing = document.activeElement.matches(callsWaiting ? "textarea" : "textarea, input");
  if (prompts.querySelector("form") && !typing) {
    if (!prompts.contains(document.activeElement)) beforeQuestion = document.activeElement;
    prompts.focus({ preventScroll: true });
  } else if (document.activeElement === prompts) beforeQuestion?.focus({ preventScroll: true });
}

async function keepLive(element) {
  const optional = "optional" in element.dataset; // the server refuses it to those whom it does not concern
  const pause = () => new Promise((resume) => setTimeout(resume, 1000 * (element.dataset.every ?? 3)));
  element.tabIndex = -1;
  versions.set(element, version(element));
  if (!optional) await pause();
  for (; ; await pause()) {
    if (document.hidden) continue;
    const fresh = (await load(element.dataset.live).catch(() => null))?.getElementById(element.id);
    if (!optional) document.getElementById("stale").hidden = Boolean(fresh);
    const next = fresh ?? (optional ? document.createElement("div") : null);
    if (!next || version(next) === versions.get(element)) continue;
    fill(element, next);
    if (element.id === "prompts") offerQuestion(element);
  }
}

const latest = new WeakMap();
async function send(form, button) {
  const target = document.getElementById(form.dataset.into);
  const body = new URLSearchParams(new FormData(form, button));
  const url = button?.getAttribute("formaction") ?? form.action;
  const waiting = target.closest("[data-waiting]")?.dataset.waiting;
  if (target.contains(document.activeElement)) target.focus({ preventScroll: true });
  target.replaceChildren(...(waiting ? [paragraph("soft", waiting)] : []));
  latest.set(target, body);
  callsWaiting++;
  const page = await load(url, { method: "POST", body }).catch(() => null);
  callsWaiting--;
  if (latest.get(target) !== body) return;
  const fresh = page?.getElementById(target.id);
  if (fresh) fill(target, fresh);
  else target.replaceChildren(page?.getElementById("refusal") ?? paragraph("notice deny", "The server did not take this."));
  if (target.id === "prompts") offerQuestion(target);
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) return event.preventDefault();
  if (form.dataset.into) {
    event.preventDefault();
    send(form, event.submitter);
  }
});

document.addEventListener("click", async ({ target }) => {
  if (!target.dataset.copy) return;
  const source = document.getElementById(target.dataset.copy);
  getSelection().selectAllChildren(source);
  try {
    await navigator.clipboard.writeText(source.textContent);
    target.textContent = "Copied";
  } catch {
    target.textContent = "Selected: now copy it"; // there is no clipboard without TLS
  }
});

const deadlines = new WeakMap();
function countDown() {
  for (const timer of document.querySelectorAll("[data-seconds]")) {
    if (!deadlines.has(timer)) deadlines.set(timer, Date.now() + 1000 * timer.dataset.seconds);
    const left = Math.max(0, Math.round((deadlines.get(timer) - Date.now()) / 1000));
    timer.textContent = `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}`;
  }
}

countDown();
setInterval(countDown, 1000);
document.querySelectorAll("[data-live]").forEach(keepLive);
document.querySelectorAll("form[data-at-once]").forEach((form) => send(form));
