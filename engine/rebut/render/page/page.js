"use strict";
// Steps through the runs on a page. The pictures are already there: this only moves classes and text.

const rowsOf = (player) => [...player.querySelectorAll("tr[data-step]")];

function go(player, step) {
  const rows = rowsOf(player);
  const index = Math.max(0, Math.min(step - rows[0].dataset.step, rows.length - 1));
  const { step: number, lit } = rows[index].dataset;
  player.dataset.at = number;
  for (const part of player.querySelectorAll("[data-id]")) {
    part.classList.toggle("lit", lit.split(" ").includes(part.dataset.id));
  }
  for (const part of player.querySelectorAll("[data-step]")) {
    if (part.classList.toggle("current", part.dataset.step === number)) reveal(part);
  }
  const last = rows.at(-1).dataset.step;
  player.querySelector("output").textContent = number === "0" ? "At the start" : `Step ${number} of ${last}`;
  showValues(player.querySelector(".values"), rows.slice(0, index + 1));
}

function showValues(strip, rows) {
  const changes = rows.map((row) => Object.entries(JSON.parse(row.dataset.values)));
  const latest = new Map(rows.length > 1 ? changes.at(-1) : []);
  const chips = [...new Map(changes.flat())].map(([name, value]) => {
    const chip = document.createElement("span");
    chip.textContent = `${name} = ${value}`;
    chip.classList.toggle("changed", latest.has(name));
    return chip;
  });
  strip.replaceChildren(...chips);
}

// `scrollIntoView` would move the whole page too.
function reveal(part) {
  const pane = part.closest(".scrolls");
  const [inner, outer] = [part.getBoundingClientRect(), pane.getBoundingClientRect()];
  pane.scrollTop += Math.max(0, inner.bottom - outer.bottom) + Math.min(0, inner.top - outer.top);
}

function press(player, key) {
  const at = Number(player.dataset.at);
  const loops = player.dataset.loop && player.dataset.at === rowsOf(player).at(-1).dataset.step;
  const onward = loops ? Number(player.dataset.loop) : at + 1;
  const step = { ArrowLeft: at - 1, ArrowRight: onward, Home: 0, End: Infinity }[key];
  if (step !== undefined) go(player, step);
  return step !== undefined;
}

function playerInView() {
  return [...document.querySelectorAll("[open] .player")].find((player) => {
    const { top, bottom } = player.getBoundingClientRect();
    return bottom > 80 && top < innerHeight;
  });
}

// A run opens at its end, which is where the claim breaks.
function start() {
  for (const player of document.querySelectorAll(".player")) go(player, Infinity);
}

document.addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const player = event.target.closest(".player") ?? (event.key.startsWith("Arrow") && playerInView());
  if (player && press(player, event.key)) event.preventDefault();
});

document.addEventListener("click", (event) => {
  const control = event.target.closest("[data-key], [data-step]");
  if (control?.dataset.key) press(control.closest(".player"), control.dataset.key);
  else if (control) go(control.closest(".player"), Number(control.dataset.step));
});

start();
