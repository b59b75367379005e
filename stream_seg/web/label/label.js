// The player and the list of marks. It shows no waveform, which would lead the listener.

import { Outbox, post } from "./outbox.js";

const STEP_SECONDS = 5;
const SAME_MARK_SECONDS = 0.01;
const RETRY_MS = 1000;

const $ = (id) => document.getElementById(id);
const audio = $("audio");
const { study } = await (await fetch("api/mode")).json();
let listener; // name, number and skill
let playlist = [];
let place = 0;
let open = null; // the song that can be played and marked: { song, duration, marks }
let openings = 0;

const outbox = new Outbox(
  (count, cause) => {
    $("saved").textContent = !count ? "Saved" : cause ? `${count} not saved yet: ${cause}. Trying again.` : "Saving…";
    $("saved").classList.toggle("unsaved", Boolean(cause));
  },
  async (cause) => {
    await openSong(place, audio.currentTime);
    complain(`Not saved: ${cause}`);
  },
);

function complain(text) {
  $("problem").textContent = text && text[0].toUpperCase() + text.slice(1);
  $("problem").hidden = !text;
}

function show(view) {
  for (const id of ["sign-in", "player", "thanks"]) $(id).hidden = id !== view;
}

function clock(seconds) {
  const tenths = Math.floor(seconds * 10);
  return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}

async function signIn(who) {
  try {
    playlist = await post("api/sign-in", who);
  } catch (error) {
    complain(error.message);
    if (study) show("sign-in");
    return;
  }
  listener = who;
  if (study) sessionStorage.setItem("listener", JSON.stringify(who));
  show("player");
  const before = playlist.findIndex(({ song }) => song === sessionStorage.getItem("song"));
  await openSong(before >= 0 ? before : Math.max(playlist.findLastIndex(({ marked }) => marked), 0));
}

async function openSong(index, seconds = 0) {
  if (!playlist[index]) return;
  const { song, instruction, advice } = playlist[index];
  const opening = ++openings;
  place = index;
  open = null;
  audio.pause();
  sessionStorage.setItem("song", song);
  complain("");
  $("controls").disabled = true;
  $("place").textContent = `Song ${index + 1} of ${playlist.length}`;
  $("title").textContent = song;
  $("task").hidden = !instruction;
  $("instruction").textContent = instruction;
  $("advice").textContent = advice;
  $("previous").disabled = index === 0;
  $("next").disabled = index === playlist.length - 1;
  $("finish").hidden = !study;
  $("marks").replaceChildren();
  $("clock").textContent = "Preparing…";
  try {
    await outbox.drained();
    const opened = await post("api/open", { number: listener.number, song });
    if (opening !== openings) return;
    open = { song, ...opened };
  } catch (error) {
    if (opening !== openings) return;
    $("clock").textContent = "";
    return complain(error.message);
  }
  $("seek").max = open.duration;
  $("controls").disabled = false;
  loadAudio(seconds);
  showMarks();
}

function loadAudio(seconds) {
  audio.src = `audio?${new URLSearchParams({ song: open.song })}`;
  audio.currentTime = seconds;
  showPosition();
}

function showPosition() {
  $("play-word").textContent = audio.paused ? "Play" : "Pause";
  if (!open) return;
  $("seek").value = audio.currentTime;
  $("clock").textContent = `${clock(audio.currentTime)} / ${clock(open.duration)}`;
}

function showMarks() {
  $("marks").replaceChildren(...open.marks.map(markRow));
}

function markRow(mark) {
  const row = $("mark-row").content.cloneNode(true);
  const name = row.querySelector(".name");
  row.querySelector(".time").textContent = clock(mark.time);
  name.hidden = study;
  name.value = mark.name;
  name.oninput = () => {
    mark.name = name.value;
    send("name", mark);
  };
  row.querySelector(".play-from").onclick = () => {
    audio.currentTime = mark.time;
    play();
  };
  row.querySelector(".delete").onclick = () => deleteMark(mark);
  row.querySelector(".delete").disabled = mark.time === 0;
  return row;
}

function send(action, mark) {
  outbox.add({ number: listener.number, song: open.song, action, ...mark });
}

function addMark() {
  const time = Math.round(audio.currentTime * 1000) / 1000;
  const taken = [0, open.duration, ...open.marks.map((mark) => mark.time)];
  if (time > open.duration || taken.some((other) => Math.abs(other - time) < SAME_MARK_SECONDS)) return;
  const mark = { time, name: "" };
  open.marks = [...open.marks, mark].sort((a, b) => a.time - b.time);
  send("add", mark);
  showMarks();
}

function deleteMark(mark) {
  if (!mark?.time) return;
  open.marks = open.marks.filter((other) => other !== mark);
  send("delete", mark);
  showMarks();
}

function play() {
  // A pause or another song interrupts this promise; a failure to load arrives as the error event.
  audio.play().catch(() => {});
}

function playOrPause() {
  if (audio.paused) play();
  else audio.pause();
}

function stop() {
  audio.pause();
  audio.currentTime = 0;
}

const songKeys = { n: () => openSong(place + 1), p: () => openSong(place - 1) };
const playerKeys = {
  " ": playOrPause,
  m: addMark,
  s: stop,
  backspace: () => deleteMark(open.marks.findLast((mark) => mark.time < audio.currentTime + SAME_MARK_SECONDS)),
  arrowleft: () => (audio.currentTime = Math.max(audio.currentTime - STEP_SECONDS, 0)),
  arrowright: () => (audio.currentTime = Math.min(audio.currentTime + STEP_SECONDS, open.duration)),
};

function onKey(event) {
  if ($("player").hidden || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches(".name")) {
    if (event.key === "Enter" || event.key === "Escape") event.target.blur();
    return;
  }
  const key = event.key.toLowerCase();
  const action = songKeys[key] ?? (open && playerKeys[key]);
  if (!action) return;
  event.preventDefault(); // on release too, or Space would also press the focused button
  if (event.type === "keydown" && (!event.repeat || key.startsWith("arrow"))) action();
}

addEventListener("keydown", onKey);
addEventListener("keyup", onKey);
for (const type of ["timeupdate", "seeking", "play", "pause"]) audio.addEventListener(type, showPosition);
audio.onerror = () => {
  const [failed, seconds] = [open, audio.currentTime];
  complain("The audio cannot be loaded. Is stream-seg label still running?");
  setTimeout(() => open && open === failed && loadAudio(seconds), RETRY_MS);
  audio.addEventListener("canplay", () => complain(""), { once: true });
};
$("seek").oninput = () => (audio.currentTime = $("seek").valueAsNumber);
$("play").onclick = playOrPause;
$("stop").onclick = stop;
$("mark").onclick = addMark;
$("next").onclick = songKeys.n;
$("previous").onclick = songKeys.p;
$("finish").onclick = async () => {
  audio.pause();
  await outbox.drained();
  sessionStorage.clear();
  show("thanks");
};
$("sign-in").onsubmit = (event) => {
  event.preventDefault();
  const form = new FormData(event.target);
  sessionStorage.removeItem("song");
  signIn({ name: form.get("name"), number: Number(form.get("number")), skill: Number(form.get("skill")) });
};

const returning = JSON.parse(sessionStorage.getItem("listener"));
if (!study) signIn({ number: 0 });
else if (returning) signIn(returning);
else show("sign-in");
