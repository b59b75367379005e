// Plays the open song, and shows how far it has got.

import { clock } from "./marks.js";
import { $, RETRY_MS, complain, state } from "./state.js";

export const audio = $("audio");

export function loadAudio(seconds) {
  $("seek").max = state.open.duration;
  audio.src = `audio?${new URLSearchParams({ song: state.open.song, seconds: state.open.duration })}`;
  audio.currentTime = seconds;
  showPosition();
}

export const position = () => Math.round(audio.currentTime * 1000) / 1000;

function showPosition() {
  $("play-word").textContent = audio.paused ? "Play" : "Pause";
  if (!state.open) return;
  $("seek").value = audio.currentTime;
  $("clock").textContent = `${clock(audio.currentTime)} / ${clock(state.open.duration)}`;
}

export function play() {
  // A pause or another song interrupts this promise; a failure to load arrives as the error event.
  audio.play().catch(() => {});
}

export function playOrPause() {
  if (audio.paused) play();
  else audio.pause();
}

export function seek(seconds) {
  state.backspacedAt = 0;
  audio.currentTime = Math.min(Math.max(seconds, 0), state.open.duration);
}

export function stop() {
  audio.pause();
  seek(0);
}

for (const type of ["timeupdate", "seeking", "play", "pause"]) audio.addEventListener(type, showPosition);
audio.onloadstart = () => (state.backspacedAt = 0);
audio.onerror = () => {
  const [failed, seconds] = [state.open, audio.currentTime];
  if (!state.open) return;
  complain("The audio cannot be loaded. Is stream-seg label still running?");
  setTimeout(() => state.open === failed && loadAudio(seconds), RETRY_MS);
  audio.addEventListener("canplay", () => state.refused || complain(""), { once: true });
};
$("seek").oninput = () => seek($("seek").valueAsNumber);
$("play").onclick = playOrPause;
$("stop").onclick = stop;
