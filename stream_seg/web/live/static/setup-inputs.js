// Every input, with a meter and a tick for each of its channels.

import { byId, fillList, fromTemplate, meterWidth, setText } from "./format.js";
import { decibels, LevelJudge } from "./level.js";
import { ask, change, offer, onSubmit } from "./setup-changes.js";

export function bindInputs() {
  byId("look-again").onclick = () => ask("setup/inputs");
}

const ticksOf = (row) => [...row.querySelectorAll("input")];

function newRow([name, title, channels, isDefault]) {
  const row = fromTemplate("input");
  row.judge = new LevelJudge();
  row.querySelector("strong").textContent = isDefault && name !== "default" ? `${name} (the default)` : title || name;
  for (let number = 1; number <= channels; number++) {
    const channel = row.querySelector(".channels").appendChild(fromTemplate("channel"));
    channel.querySelector(".number").textContent = `Channel ${number}`;
  }
  onSubmit(row.querySelector("form"), async () => {
    const ticked = ticksOf(row).flatMap((tick, index) => (tick.checked ? [index + 1] : []));
    await change(byId("input-result"), { change: "input", name, channels: ticked.length < channels ? ticked : [] }, `${title || name} is the input.`);
  });
  return row;
}

function fillRow(row, { name, title, chosen, obstacle, peaks, refused_advice: refusedAdvice, zeros_advice: zerosAdvice }) {
  const [ticks, choose] = [ticksOf(row), row.querySelector("button")];
  ticks.forEach((tick, index) => {
    offer(tick, !chosen?.length || chosen.includes(index + 1), "checked");
    const level = decibels(peaks[index] ?? 0);
    tick.parentNode.querySelector(".meter i").style.width = meterWidth(level);
    setText(tick.parentNode.querySelector(".decibels"), level > -100 ? `${Math.round(level)} dB`.replace("-", "−") : "–");
  });
  const heard = peaks.filter((_, index) => ticks[index]?.checked);
  const noneTicked = !ticks.some((tick) => tick.checked);
  const unheard = obstacle || (noneTicked ? "tick a channel" : chosen ? "no audio arrives" : "no meter");
  let [verdict, advice] = heard.length ? row.judge.judge(heard) : [unheard, unheard === "no meter" && refusedAdvice];
  row.hasSounded ||= peaks.some((peak) => peak > 0);
  if (heard.length && !row.hasSounded && zerosAdvice) advice = zerosAdvice;
  setText(row.querySelector(".advice"), advice ? `${verdict}: ${advice}` : verdict);
  row.dataset.level = verdict;
  row.classList.toggle("chosen", Boolean(chosen));
  choose.disabled = Boolean(obstacle) || noneTicked;
  setText(choose, !chosen ? "Use this input" : ticks.every((tick) => tick.checked === tick.offered) ? "✓ In use" : "Use these channels");
  choose.setAttribute("aria-label", `${choose.textContent}: ${title || name}`);
}

export function showInputs({ inputs, inputs_trouble: trouble }) {
  const none = "No input was found. Plug one in and look again, or add a station below.";
  setText("inputs-note", trouble || (!inputs ? "Looking…" : inputs.length ? "" : none));
  const list = byId("inputs");
  fillList(list, (inputs ?? []).map((input) => [input.name, input.title, input.channels, input.is_default]), newRow);
  inputs?.forEach((input, index) => fillRow(list.children[index], input));
}
