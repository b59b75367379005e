// Opens a song of the playlist, and waits for the program if it must.

import { outbox, showMarks, waitingFor } from "./editing.js";
import { History } from "./history.js";
import { changed } from "./marks.js";
import { Outage, post } from "./outbox.js";
import { audio, loadAudio, play } from "./playback.js";
import { $, RETRY_MS, about, complain, notebook, showSongs, state } from "./state.js";

let openings = 0;

export async function openSong(index) {
  if (!state.playlist[index]) return;
  const { song, instruction, advice } = state.playlist[index];
  const opening = ++openings;
  state.place = index;
  state.open = null;
  audio.pause();
  sessionStorage.setItem(`song ${notebook}`, song);
  complain("");
  $("controls").disabled = true;
  $("title").textContent = song;
  $("task").hidden = !instruction;
  $("instruction").textContent = instruction;
  $("advice").textContent = advice;
  $("previous").disabled = index === 0;
  $("next").disabled = index === state.playlist.length - 1;
  $("clock").textContent = "Preparing…";
  showSongs();
  showMarks();
  await outbox.flush();
  while (opening === openings && !state.open) {
    try {
      const opened = await post("api/open", about(song));
      if (opening !== openings) return;
      const history = new History(`history ${notebook} ${song}`);
      state.open = { song, ...opened, marks: waitingFor(song).reduce(changed, opened.marks), history };
    } catch (error) {
      if (opening !== openings) return;
      $("clock").textContent = "";
      complain(error.message);
      if (!(error instanceof Outage)) return;
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      await outbox.flush();
    }
  }
  if (opening !== openings) return;
  if (!state.refused) complain("");
  $("controls").disabled = false;
  loadAudio(0);
  showMarks();
  learnLength(state.open);
}

export const nextSong = () => openSong(state.place + 1);
export const previousSong = () => openSong(state.place - 1);

export function closeSong() {
  openings++;
  state.open = null;
  $("controls").disabled = true;
  audio.pause();
}

/** A long recording opens with the length that it states. The true one is known once all of it is decoded. */
async function learnLength(asked) {
  const duration = await post("api/length", about(asked.song)).catch((error) => error);
  if (state.open !== asked || duration === state.open.duration) return;
  if (duration instanceof Outage) return setTimeout(() => learnLength(asked), RETRY_MS);
  if (duration instanceof Error) return complain(duration.message);
  const wasPlaying = !audio.paused;
  state.open.duration = duration;
  loadAudio(audio.currentTime);
  showMarks();
  if (wasPlaying) play();
}

$("next").onclick = nextSong;
$("previous").onclick = previousSong;
$("songs").onchange = () => openSong(Number($("songs").value));
$("find")?.addEventListener("input", showSongs);
$("find")?.addEventListener("keydown", ({ key }) => {
  if (key === "Enter" && $("songs").length) openSong(Number($("songs")[0].value));
});
