// Signs a study's listeners in and out. The editor has one, who needs no form.

import { outbox } from "./editing.js";
import { post } from "./outbox.js";
import { audio } from "./playback.js";
import { closeSong, openSong } from "./songs.js";
import { $, about, complain, notebook, state, study } from "./state.js";

function show(view) {
  for (const id of ["sign-in", "player", "thanks"]) $(id).hidden = id !== view;
}

async function signIn(who, confirmed = false) {
  let answer;
  await outbox.flush();
  try {
    answer = await post("api/sign-in", { ...who, confirmed });
  } catch (error) {
    complain(error.message);
    if (study) show("sign-in");
    return;
  }
  $("begin-anew").hidden = !answer.namesake;
  if (answer.namesake) {
    show("sign-in");
    return complain(`${who.name} has already begun under another number than ${who.number}. If that is you, correct it.`);
  }
  state.listener = { ...who, name: answer.name };
  state.playlist = answer.playlist;
  if (study) sessionStorage.setItem(`listener ${notebook}`, JSON.stringify(state.listener));
  $("who").textContent = `${state.listener.name}, number ${state.listener.number}`;
  $("greeting").textContent = answer.isNew ? "New listener:" : "Signed in as";
  show("player");
  const last = [sessionStorage.getItem(`song ${notebook}`), answer.place];
  const before = last.map((was) => state.playlist.findIndex(({ song }) => song === was));
  await openSong(before.find((index) => index >= 0) ?? Math.max(state.playlist.findLastIndex(({ begun }) => begun), 0));
}

async function signOut(view) {
  const leaving = about("");
  closeSong();
  sessionStorage.clear();
  $("sign-in").reset();
  complain("");
  show(view);
  await outbox.flush();
  // This only frees a mistyped number, so a failure loses nothing.
  if (!outbox.waiting.length) await post("api/sign-out", leaving).catch(() => {});
}

function finish() {
  const unheard = state.playlist.filter(({ begun }) => !begun).map(({ song }) => song);
  const some = `${unheard.slice(0, 5).join(", ")}${unheard.length > 5 ? " and more" : ""}`;
  audio.pause();
  if (unheard.length && !confirm(`You have not heard ${unheard.length} of the songs yet: ${some}. Finish anyway?`)) return;
  signOut("thanks");
}

export function begin() {
  const returning = JSON.parse(sessionStorage.getItem(`listener ${notebook}`));
  if (!study) signIn({ number: 0 });
  else if (returning) signIn(returning, true);
  else {
    show("sign-in");
    outbox.flush();
  }
}

$("finish").onclick = finish;
$("sign-out").onclick = () => signOut("sign-in");
$("sign-in").oninput = () => ($("begin-anew").hidden = true);
$("sign-in").onsubmit = (event) => {
  event.preventDefault();
  const form = new FormData(event.target);
  const who = { name: form.get("name"), number: Number(form.get("number")), skill: Number(form.get("skill")) };
  sessionStorage.clear();
  signIn(who, event.submitter === $("begin-anew"));
};
