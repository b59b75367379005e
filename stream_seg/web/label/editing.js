// Changes the open song's marks, with undo, and sees them saved.

import { MarkList, changed, clock, isNear, markAt, parseClock } from "./marks.js";
import { Outbox, post } from "./outbox.js";
import { audio, play, position, seek } from "./playback.js";
import { $, about, complain, showSongs, state, study } from "./state.js";

const HEARD_SHARE = 0.9; // a song without marks counts as heard once it has played to here; the rest may be a fade

let edits = 0;

export const outbox = new Outbox(
  (count, cause, canDiscard) => {
    const waiting = cause ? `${count} not saved yet: ${cause}. This browser keeps trying.` : "Saving…";
    $("saved").textContent = count ? waiting : state.refused ? "Not saved" : edits || $("saved").textContent ? "Saved" : "";
    $("saved").classList.toggle("unsaved", Boolean(cause) || state.refused);
    $("discard").hidden = !canDiscard;
    $("kept").hidden = Boolean(count);
    refresh();
  },
  (cause) => {
    state.refused = true;
    complain(`Not saved: ${cause}`);
  },
);

export const markList = new MarkList($("marks"), $("mark-row"), {
  rename(time, name) {
    const before = state.open.marks.find((mark) => mark.time === time).name;
    editWithUndo({ action: "name", time, name }, { action: "name", time, name: before });
  },
  retype(time, text) {
    if (Number.isNaN(parseClock(text))) complain(`"${text}" is not a time; write it as 1:23.5 or 83.5`);
    else moveMark(time, parseClock(text));
  },
  moveHere: (time) => moveMark(time, markPosition()),
  play(time) {
    seek(time);
    play();
  },
  remove: deleteMark,
});

export const waitingFor = (song) =>
  outbox.waiting.filter((change) => Object.entries(about(song)).every(([key, value]) => change[key] === value));

const markPosition = () => state.editor?.snapped(position()) ?? position();

/** Takes over what the program has saved, which another tab may have changed. */
async function refresh() {
  const [asked, before] = [state.open, edits];
  if (!asked || waitingFor(asked.song).length) return;
  const saved = await post("api/marks", about(asked.song)).catch(() => null);
  if (!saved || state.open !== asked || edits !== before || waitingFor(asked.song).length) return;
  Object.assign(state.open, saved);
  showMarks();
}

export function showMarks() {
  markList.show(state.open?.marks ?? []);
  const endsEarly = state.open?.end && state.open.end < state.open.duration - 0.1;
  $("end").textContent = endsEarly ? `The last section ends at ${clock(state.open.end)}.` : "";
  $("note").textContent = state.open?.note ?? "";
  $("undo").disabled = !state.open?.history.canUndo;
  $("redo").disabled = !state.open?.history.canRedo;
  state.editor?.show(state.open);
}

function edit(change) {
  if (!state.open) return;
  edits++;
  state.refused = false;
  complain("");
  state.open.marks = changed(state.open.marks, change);
  outbox.add({ ...about(state.open.song), ...change });
  showMarks();
  if (state.playlist[state.place].begun) return;
  state.playlist[state.place].begun = true;
  showSongs();
}

function editWithUndo(change, reverse) {
  edit(change);
  state.open.history.add(change, reverse);
  showMarks();
}

/** `direction` is "undo" or "redo". */
export function travel(direction) {
  const change = state.open.history[direction]();
  state.backspacedAt = 0;
  if (change) edit(change);
}

const isFree = (time, marks) =>
  time < state.open.duration &&
  ![0, state.open.duration, ...marks.map((mark) => mark.time)].some((other) => isNear(other, time));

export function addMark() {
  const time = markPosition();
  if (isFree(time, state.open.marks)) editWithUndo({ action: "add", time, name: "" }, { action: "delete", time });
}

export function replaceMarks(marks) {
  const [old, fresh] = [state.open.marks, marks.filter(({ time }) => time < state.open.duration)];
  editWithUndo({ action: "replace", old, new: fresh }, { action: "replace", old: fresh, new: old });
}

export function moveMark(time, to) {
  if (!state.open || to === time) return;
  if (isFree(to, state.open.marks.filter((mark) => mark.time !== time))) {
    editWithUndo({ action: "move", time, to }, { action: "move", time: to, to: time });
  } else complain(`${clock(to)} is outside the song, or has a mark already`);
}

function deleteMark(time) {
  const mark = state.open.marks.find((each) => each.time === time);
  if (mark?.time) editWithUndo({ action: "delete", time }, { action: "add", ...mark });
}

/** Pressed again, as by someone who thinks that they are still typing, it does not eat its way back. */
export function deleteJustPassed() {
  const mark = markAt(state.open.marks, audio.currentTime);
  if (!mark || mark.time < state.backspacedAt) return;
  state.backspacedAt = mark.time;
  deleteMark(mark.time);
}

function noteHeard() {
  if (!state.open) return;
  const isHeard = audio.played.length && audio.played.end(audio.played.length - 1) > HEARD_SHARE * state.open.duration;
  if (study && isHeard && !state.playlist[state.place].begun) edit({ action: "heard", time: 0 });
}

for (const type of ["timeupdate", "seeking", "play", "pause"]) audio.addEventListener(type, noteHeard);
addEventListener("focus", refresh);
$("mark").onclick = addMark;
$("undo").onclick = () => travel("undo");
$("redo").onclick = () => travel("redo");
$("discard").onclick = () => confirm("Give up these changes for good?") && outbox.discard();
