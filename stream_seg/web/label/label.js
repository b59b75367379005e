// Puts the page together. A study never loads the editor, which would lead the listener.

import { markList, moveMark, outbox, replaceMarks } from "./editing.js";
import "./keys.js";
import { audio, seek } from "./playback.js";
import { begin } from "./sign-in.js";
import { about, learnMode, state, study } from "./state.js";

await learnMode();
document.body.className = study ? "study" : "editor";
if (study) {
  for (const part of document.querySelectorAll(".editing")) part.remove();
} else {
  const { Editor } = await import("./editor.js");
  state.editor = new Editor({ audio, markList, outbox, about, seek, moveMark, replaceMarks });
}
begin();
