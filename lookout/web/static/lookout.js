// Comforts only: every page works without this file.
"use strict";

const ASK_FOR_ALERTS = 15000; // milliseconds
const ASK_WHILE_WAITING = 1500;

const all = (selector) => [...document.querySelectorAll(selector)];
let sending = false;

// Put a fetched page in this one's place, and keep the reader's place in it.
async function show(response) {
  const next = new DOMParser().parseFromString(await response.text(), "text/html");
  const item = all("[data-item]").indexOf(document.activeElement.closest("[data-item]"));
  const block = document.activeElement.closest(".block")?.dataset.place;
  for (const { id } of all("details[id][open]")) next.getElementById(id)?.setAttribute("open", "");
  const top = scrollY;
  document.title = next.title;
  document.body.replaceWith(next.body);
  const focus = all("[data-item]")[item] ?? document.querySelector(`.block[data-place="${block}"] summary`);
  focus?.focus({ preventScroll: true });
  scrollTo(0, top);
  document.querySelector("form .warning")?.scrollIntoView({ block: "nearest" });
}

document.addEventListener("submit", async (event) => {
  const { target: form, submitter: button } = event;
  button?.setAttribute("aria-busy", "true");
  if (!form.hasAttribute("data-in-place") || button?.hasAttribute("data-saves")) return;
  event.preventDefault();
  if (sending) return button?.removeAttribute("aria-busy");
  sending = true;
  try {
    const body = new URLSearchParams(new FormData(form, button));
    const response = await fetch(form.action, { method: "POST", body });
    if (response.redirected && response.url !== location.href) history.pushState(null, "", response.url);
    await show(response);
  } catch {
    alert("Lookout did not answer. Is it still running?");
  } finally {
    sending = false;
    button?.removeAttribute("aria-busy");
  }
});
addEventListener("popstate", () => location.hash || location.reload());
addEventListener("pageshow", () => all("[aria-busy]").forEach((each) => each.removeAttribute("aria-busy")));

document.addEventListener("click", (event) => {
  // After the first click, the next alert's button stands under the pointer.
  if (event.detail > 1 && event.target.matches("[data-item] button")) event.preventDefault();
  if (!event.target.matches(".dismiss")) return;
  event.preventDefault();
  event.target.closest(".note").remove();
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (key === "Enter" && target.matches("[data-enter-saves]")) {
    event.preventDefault();
    document.querySelector("[data-saves]").click();
  }
  if (target.matches("input, textarea, select")) return;
  const item = target.closest("[data-item]");
  if (key === "j" || key === "k") {
    const items = all("[data-item]").filter((each) => !each.closest("details:not([open])"));
    items[Math.max(0, items.indexOf(item) + (key === "j" ? 1 : -1))]?.focus();
  } else if (key === "/") {
    event.preventDefault();
    const search = document.querySelector("[type=search]");
    search ? search.focus() : location.assign("/watches");
  } else if (key === "Escape") {
    document.querySelector(".note")?.remove();
  } else if (/^[a-z]$/.test(key) && !event.repeat) {
    item?.querySelector(`[data-key="${key}"]`)?.click();
  }
});

// Light up the blocks that a choice in the editor would take in.
for (const type of ["mouseover", "focusin"]) {
  document.addEventListener(type, (event) => {
    const { first, last } = event.target.closest?.(".scope")?.dataset ?? {};
    for (const block of all(first ? ".block" : ".within-scope")) {
      const place = Number(block.dataset.place);
      block.classList.toggle("within-scope", Number(first) <= place && place <= Number(last));
    }
  });
}

function every(milliseconds, selector, look) {
  setInterval(() => {
    const element = document.querySelector(selector);
    if (element && !document.hidden && !sending) look(element).catch(() => {});
  }, milliseconds);
}

every(ASK_WHILE_WAITING, "[data-waiting]", async () => {
  const response = await fetch(location.href);
  if (response.ok && !sending) await show(response);
});

// New alerts are offered, not slid in under a pointer that is about to click.
every(ASK_FOR_ALERTS, "[data-newest]", async (offer) => {
  const { alerts } = await (await fetch("/api/v1/alerts?read=false&limit=1")).json();
  offer.hidden = !alerts.length || alerts[0].id === offer.dataset.newest;
});
