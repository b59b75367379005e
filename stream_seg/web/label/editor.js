// What `--plain` adds to the player: the waveform, snapping, the analysis and the exports.

import { SAME_MARK_SECONDS, markAt } from "./marks.js";
import { Outage, post } from "./outbox.js";
import { Waveform } from "./waveform.js";

const POLL_MS = 500;
const SET_SECONDS = 10 * 60; // a longer recording is taken for a set of tracks, until the user chooses
const FREE_STEP_SECONDS = 0.1;
// Further than this from any line there is no pulse, and nothing to snap to.
const REACH_SECONDS = { bars: 2.5, beats: 0.6, off: 0 };
const USUAL_NAMES = ["intro", "verse", "chorus", "build", "drop", "break", "outro"];
const FOUND = { live: "section", cues: "cue", mix: "track", broadcast: "item" };

const $ = (id) => document.getElementById(id);
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** Sections of one name share a colour. The golden angle keeps each new hue far from those before it. */
function coloured(marks) {
  const hues = new Map();
  return marks.map((mark, index) => {
    const name = mark.name.trim().toLowerCase();
    if (name && !hues.has(name)) hues.set(name, 215 + 137.5 * hues.size);
    return { ...mark, colour: name ? `hsl(${hues.get(name)} 75% 50%)` : `hsl(0 0% ${index % 2 ? 45 : 70}%)` };
  });
}

export class Editor {
  #open = null;
  #duration;
  #survey = {}; // the program's latest answer, with all levels so far
  #asking = 0;
  #songPreset = "live"; // a DJ who asks for cues wants them for the whole crate
  #currentRow;
  #waveform;

  /** `player` has the parts of the page that are used here. */
  constructor(player) {
    this.player = player;
    this.keys = {
      j: () => this.#jump(-1),
      k: () => this.#jump(1),
      ",": () => this.#nudge(-1),
      ".": () => this.#nudge(1),
      e: () => this.#name(),
      b: () => ($("snap").selectedIndex = ($("snap").selectedIndex + 1) % $("snap").length),
      "+": () => this.#waveform.zoom(2),
      "-": () => this.#waveform.zoom(0.5),
      0: () => this.#waveform.zoom(0),
    };
    Object.assign(this.keys, { "=": this.keys["+"], comma: this.keys[","], period: this.keys["."] });
    $("zoom-in").onclick = this.keys["+"];
    $("zoom-out").onclick = this.keys["-"];
    $("zoom-all").onclick = this.keys[0];
    $("preset").onchange = () => {
      this.#songPreset = $("preset").value === "cues" ? "cues" : "live";
      this.#ask();
    };
    $("adopt").onclick = ({ detail }) => detail < 2 && player.replaceMarks(this.#survey.sections);
    for (const button of $("exports").children) button.onclick = () => this.#export(button.value);
    for (const type of ["timeupdate", "seeking"]) player.audio.addEventListener(type, () => this.#showCurrent());
    const wide = matchMedia("(min-width: 60rem)");
    (wide.onchange = () => ($("songs").size = wide.matches ? 2 : 0))();
    $("player").hidden = false; // the waveform takes its size from its place
    const actions = { snapped: (time) => this.snapped(time), move: player.moveMark, seek: player.seek };
    this.#waveform = new Waveform($("wave"), $("grid"), player.audio, actions);
  }

  /** Called after each change, with the open song or null. */
  show(open) {
    const isNew = open !== this.#open;
    this.#open = open;
    if (isNew) {
      this.#survey = { levels: new Uint8Array(), levelSeconds: 1 };
      $("preset").value = open?.duration > SET_SECONDS ? "mix" : this.#songPreset;
      $("exported").textContent = "";
      this.#waveform.zoom(0);
      this.#ask();
    }
    if (!open) return;
    if (isNew || open.duration !== this.#duration) this.#showLevels();
    const marks = coloured(open.marks);
    this.#waveform.showSections(marks, open.end);
    for (const { time, colour } of marks) this.player.markList.row(time).style.setProperty("--colour", colour);
    this.#showCurrent();
    this.#showSurvey();
    if (document.activeElement.matches(".name")) return; // or what is being typed would be offered
    const names = new Set([...marks.map(({ name }) => name).filter(Boolean), ...USUAL_NAMES]);
    $("names").replaceChildren(...[...names].map((name) => new Option(name)));
  }

  snapped(time) {
    const distance = (line) => Math.abs(line - time);
    const nearest = this.#lines().reduce((best, line) => (distance(line) < distance(best) ? line : best), Infinity);
    return distance(nearest) < REACH_SECONDS[$("snap").value] ? nearest : time;
  }

  #lines() {
    return this.#survey[$("snap").value] ?? [];
  }

  #jump(direction) {
    // While it plays, the boundary just passed must not hold the key back.
    const margin = direction < 0 && !this.player.audio.paused ? 1 : SAME_MARK_SECONDS;
    const time = next(this.#open.marks.map((mark) => mark.time), this.player.audio.currentTime, direction, margin);
    if (time !== undefined) this.player.seek(time);
  }

  #nudge(direction) {
    const { time } = markAt(this.#open.marks, this.player.audio.currentTime);
    if (!time) return;
    const line = next(this.#lines(), time, direction, SAME_MARK_SECONDS);
    const isInReach = Math.abs(line - time) < 2 * REACH_SECONDS[$("snap").value];
    const to = isInReach ? line : Math.round((time + direction * FREE_STEP_SECONDS) * 1000) / 1000;
    const neighbour = next([...this.#open.marks.map((mark) => mark.time), this.#open.duration], time, direction, 0);
    if ((neighbour - to) * direction < SAME_MARK_SECONDS) return;
    this.player.moveMark(time, to);
    this.player.seek(to);
  }

  #name() {
    this.#showCurrent(); // a seek's event may not have come yet
    const field = this.#currentRow.querySelector(".name");
    field.focus();
    field.select();
  }

  #showCurrent() {
    const row = this.#open && this.player.markList.row(markAt(this.#open.marks, this.player.audio.currentTime)?.time);
    if (row === this.#currentRow) return;
    this.#currentRow?.removeAttribute("aria-current");
    row?.setAttribute("aria-current", "true");
    this.#currentRow = row;
  }

  #showLevels() {
    this.#duration = this.#open.duration;
    this.#waveform.showLevels(this.#survey.levels, this.#survey.levelSeconds, this.#duration);
  }

  /** Asks until the program has found all. Each answer brings the levels that are new. */
  async #ask() {
    const asking = ++this.#asking;
    Object.assign(this.#survey, { sections: null, failure: null });
    this.#showSurvey();
    while (asking === this.#asking && this.#open) {
      const known = this.#survey.levels;
      const request = { ...this.player.about(this.#open.song), preset: $("preset").value, known_levels: known.length };
      const answer = await post("api/survey", request).catch((error) => error);
      if (asking !== this.#asking) return;
      if (answer instanceof Error) {
        this.#survey.failure = answer.message;
      } else {
        const fresh = atob(answer.levels);
        const levels = new Uint8Array(known.length + fresh.length);
        levels.set(known);
        for (let i = 0; i < fresh.length; i++) levels[known.length + i] = fresh.charCodeAt(i);
        this.#survey = { ...answer, levels };
        if (fresh) this.#showLevels();
      }
      this.#showSurvey();
      if (answer.sections || answer.failure) return;
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    }
  }

  #showSurvey() {
    const { beats, bars, sections } = this.#survey;
    const isBlank = this.#open?.marks.every(({ time, name }) => !time && !name);
    this.#waveform.showLines({ beats, bars, found: sections?.slice(1).map(({ time }) => time) });
    $("adopt").hidden = !sections;
    $("adopt").classList.toggle("primary", Boolean(isBlank));
    const found = counted(sections?.length ?? 0, FOUND[$("preset").value]);
    $("adopt").textContent = isBlank ? `Start from the ${found} found` : `Replace all with the ${found} found`;
    $("progress").textContent = this.#open ? this.#progress() : "";
  }

  #progress() {
    const { levels, levelSeconds, analysedSeconds, bars, sections, failure } = this.#survey;
    const share = (seconds) => `${Math.min(Math.floor((100 * seconds) / this.#open.duration), 99)} %`;
    if (failure) return `No analysis: ${failure}`;
    if (sections) return bars.length ? "" : "No beat was found, so nothing snaps.";
    if (typeof analysedSeconds === "number") return `Finding the bars and changes… ${share(analysedSeconds)}`;
    return `Drawing the waveform… ${share(levels.length * levelSeconds)}`;
  }

  async #export(format) {
    const { outbox, about } = this.player;
    const request = { ...about(this.#open.song), format };
    const buttons = [...$("exports").children];
    if (buttons.some((button) => button.ariaDisabled)) return;
    for (const button of buttons) button.ariaDisabled = "true"; // `disabled` would lose the keyboard's place
    $("exported").textContent = "Writing…";
    try {
      await outbox.flush();
      if (outbox.waiting.some(({ song }) => song === request.song)) throw new Outage("some changes are not saved yet");
      let done = await post("api/export", request);
      if (done.exists && confirm(`Replace ${done.exists}?`)) done = await post("api/export", { ...request, replace: true });
      const files = format === "pieces" ? `${counted(done.count, "file")} in ` : done.count > 1 ? `${done.count} sheets, from ` : "";
      $("exported").textContent = done.exists ? `${done.exists} is left as it was.` : `Wrote ${files}${done.target}`;
    } catch (error) {
      $("exported").textContent = `Not written: ${error.message}`;
    }
    for (const button of buttons) button.ariaDisabled = null;
  }
}

/** Of rising times, the first that lies more than `margin` before or after `time`. */
function next(times, time, direction, margin) {
  return direction < 0 ? times.findLast((each) => each < time - margin) : times.find((each) => each > time + margin);
}
