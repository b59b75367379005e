// The keyboard.

import { addMark, deleteJustPassed, travel } from "./editing.js";
import { audio, playOrPause, seek, stop } from "./playback.js";
import { nextSong, previousSong } from "./songs.js";
import { $, state } from "./state.js";

const STEP_SECONDS = 5;

const songKeys = { n: nextSong, p: previousSong };
const playerKeys = {
  " ": playOrPause,
  m: addMark,
  s: stop,
  z: () => travel("undo"),
  y: () => travel("redo"),
  backspace: deleteJustPassed,
  arrowleft: () => seek(audio.currentTime - STEP_SECONDS),
  arrowright: () => seek(audio.currentTime + STEP_SECONDS),
};

function onKey(event) {
  if ($("player").hidden || event.altKey || (event.key === " " && event.target.matches("summary"))) return;
  if (event.target.matches(".name, .time, #find")) {
    if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
    event.preventDefault();
    return event.target.blur();
  }
  // On a layout without Latin letters, a key counts by its place.
  const typed = (/^[ -~]+$/.test(event.key) ? event.key : event.code.replace("Key", "")).toLowerCase();
  const key = typed === "z" && event.shiftKey ? "y" : typed;
  if ((event.ctrlKey || event.metaKey) && !["z", "y"].includes(key)) return;
  const action = songKeys[key] ?? (state.open && (state.editor?.keys[key] ?? playerKeys[key]));
  if (!action) return;
  event.preventDefault(); // on release too, or Space would also press the focused button
  if (event.type === "keydown" && (!event.repeat || key.startsWith("arrow"))) action();
}

addEventListener("keydown", onKey);
addEventListener("keyup", onKey);
