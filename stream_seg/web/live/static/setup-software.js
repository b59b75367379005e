// The lighting or video software: its address, what to do on its side, and its six looks.

import { watchTest } from "./firing.js";
import { byId, element, fillList, fromTemplate, setText, showResult } from "./format.js";
import { change, offer, onSubmit } from "./setup-changes.js";

const MOMENTS = {
  drop: "bass and energy arrive",
  break: "they leave",
  calm: "other music",
  peak: "intense music",
  talk: "somebody speaks",
  idle: "nothing is playing",
};
const QUESTIONS = {
  address: { label: "Its address", hint: "127.0.0.1 means the computer that runs stream-seg." },
  name: { label: "Its computer's name", hint: "Leave that empty if it is the computer that runs stream-seg." },
};
// A change replaces the outputs, whose counts reach the page with the feed's next message.
const FEED_MS = 600;

let send;
let recipe;

export function bindSoftware(sendCommand) {
  send = sendCommand;
  const result = byId("software-result");
  byId("software").onchange = () => {
    showResult(result, "");
    byId("address").offered = undefined;
  };
  onSubmit(byId("address-form"), () => {
    // What was sent, or refused, at the old address says nothing about the new one.
    for (const fired of byId("looks").querySelectorAll(".result")) showResult(fired, "");
    return change(result, { change: "software", recipe: recipe.name, address: byId("address").value }, `${recipe.title} is chosen. ${recipe.noun ? "Fire a look to see whether it gets there." : "Its state is shown with the outputs."}`);
  });
  byId("remove-software").onclick = async () => {
    await change(result, { change: "remove_software", recipe: recipe.name }, `${recipe.title} gets nothing any more.`);
    byId("software").focus();
  };
}

function newLookRow([name, look]) {
  const row = fromTemplate("look-row");
  const [field, result] = [row.querySelector("input"), row.querySelector(".result")];
  row.id = `look-${look}`;
  row.querySelector("b").textContent = look;
  row.querySelector(".hint").textContent = MOMENTS[look];
  row.querySelector("button").setAttribute("aria-label", `Fire ${look}`);
  let saving;
  field.onchange = () => {
    saving = change(result, { change: "looks", recipe: name, looks: { [look]: field.value } }, "Changed.");
  };
  onSubmit(row, async () => {
    if (saving) {
      if ((await saving).error) return;
      saving = undefined;
      await new Promise((resolve) => setTimeout(resolve, FEED_MS));
    }
    watchTest(result, "looks_sent", recipe.output_name);
    send({ command: "test", event: "look", look });
  });
  return row;
}

export function showSoftware(software) {
  const choice = byId("software");
  if (!choice.length) {
    choice.append(new Option("Choose…", ""), ...software.map(({ name }) => new Option("", name)));
    choice.value = software.find((each) => each.is_used)?.name ?? "";
  }
  software.forEach((each, index) => setText(choice.options[index + 1], `${each.title}${each.is_used ? " (chosen)" : ""}`));
  recipe = software.find(({ name }) => name === choice.value);
  byId("software-part").hidden = !recipe;
  if (!recipe) return;
  fillList(byId("steps"), recipe.steps, (step) => element("li", step));
  byId("workspace").hidden = !recipe.name.startsWith("qlcplus");
  offer(byId("address"), recipe.address);
  const question = QUESTIONS[recipe.asks_for];
  byId("address-label").hidden = byId("address-hint").hidden = !question;
  byId("address").required = recipe.asks_for === "address";
  setText(byId("address-label").firstElementChild, question?.label ?? "");
  setText("address-hint", question?.hint ?? "");
  setText("use-software", recipe.is_used ? `Change the ${recipe.asks_for}` : `Use ${recipe.title}`);
  byId("use-software").hidden = recipe.is_used && !question;
  byId("remove-software").hidden = !recipe.is_used;
  byId("looks-part").hidden = !recipe.is_used || !recipe.noun;
  setText("looks-hint", `Give the ${recipe.noun} for each moment, or leave it empty to skip that look. Fire sends it now; see that the stage follows.`);
  fillList(byId("looks"), Object.keys(recipe.looks).map((look) => [recipe.name, look]), newLookRow);
  for (const [look, value] of Object.entries(recipe.looks)) {
    const field = byId(`look-${look}`).querySelector("input");
    offer(field, value ?? "");
    field.placeholder = value === null ? "as in the file" : "none";
  }
}
