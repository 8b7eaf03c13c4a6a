// Telling a person what happened: problems beside their fields, news in a corner, and questions in a dialog.

import { send } from "./api.js";
import { element, fromTemplate, on } from "./page.js";

const CARRIED = "skilltrial:message";
const SHOWN_MILLISECONDS = 5000;
const news = document.getElementById("news");
let made = 0;

on("click", "[data-dismiss]", () => news.replaceChildren());

/** A message with notes, or a bad one, stays until it is dismissed. */
export function tell(text, { notes = [], tone = "good", link = "" } = {}) {
  const message = fromTemplate("message");
  message.classList.add(tone);
  message.querySelector("p").append(text, " ", link);
  message.querySelector("ul").append(...notes.map((note) => element("li", {}, note)));
  news.replaceChildren(message);
  if (tone === "good" && !notes.length) setTimeout(() => message.remove(), SHOWN_MILLISECONDS);
}

export function tellOnNextPage(text, notes) {
  sessionStorage.setItem(CARRIED, JSON.stringify({ text, notes }));
}

export function showCarried() {
  const carried = JSON.parse(sessionStorage.getItem(CARRIED));
  sessionStorage.removeItem(CARRIED);
  if (carried) tell(carried.text, carried);
}

export function clearProblems() {
  for (const shown of document.querySelectorAll(".problem")) shown.remove();
  for (const field of document.querySelectorAll("[aria-invalid]")) {
    field.removeAttribute("aria-invalid");
    field.removeAttribute("aria-describedby");
  }
  news.querySelector(".bad")?.remove();
}

/** The service words a problem for a person, and links to its remedy. One that it never saw is worded already. */
async function explain({ type, status, message: text, errors = [], test_id }) {
  const asked = { page: location.pathname, type, status, detail: text, errors, test_id };
  const told = type ? await send("POST", "/fragments/problem", asked).catch(() => null) : null;
  const link = told?.link && element("a", { href: told.link.href, target: told.link.new_tab ? "_blank" : "" }, told.link.text);
  return { text, errors, ...told, link: link ?? "" };
}

export async function tellProblem(problem) {
  const { text, link } = await explain(problem);
  tell(text, { tone: "bad", link });
}

export async function showProblem(form, problem, places) {
  if (form.matches(".inline")) return tellProblem(problem);
  const { text, link, errors } = await explain(problem);
  const beside = errors.map(({ field, message }) => [placeOf(field, places), message]).filter(([place]) => place);
  for (const [place, message] of beside) showBeside(place, message);
  beside[0]?.[0].focus();
  beside[0]?.[0].scrollIntoView({ block: "center" });
  if (beside.length && beside.length === errors.length && !link) return;
  const slot = form.querySelector("[data-problem]") ?? form;
  slot.appendChild(paragraph(text, " ", link)).scrollIntoView({ block: "nearest" });
}

/** The field itself, or the nearest thing that holds it. */
function placeOf(path, places) {
  const holder = path.replace(/(\.[^.[]*|\[[^[]*\])$/, "");
  return places.get(path) ?? (holder === path ? undefined : placeOf(holder, places));
}

function showBeside(place, message) {
  const shown = paragraph(message);
  place.closest("details")?.setAttribute("open", "");
  if (place.matches("[data-list]")) return place.after(shown);
  (place.closest(".field, [data-item]") ?? place.parentElement).append(shown);
  if (!place.name) return;
  place.setAttribute("aria-invalid", "true");
  place.setAttribute("aria-describedby", shown.id);
}

function paragraph(...children) {
  return element("p", { className: "problem", role: "alert", id: `problem-${++made}` }, ...children);
}

on("click", "[data-close]", (button) => button.closest("dialog").close(button.value));

export function confirmed(question, label) {
  const dialog = document.getElementById("confirmation");
  dialog.querySelector("p").textContent = question;
  dialog.querySelector("[value=yes]").textContent = label;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    // The event comes a frame late, so one that finds the dialog open is the last question's.
    dialog.onclose = () => dialog.open || resolve(dialog.returnValue === "yes");
  });
}
