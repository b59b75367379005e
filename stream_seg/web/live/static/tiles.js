// The large tiles: what is on, and for a show the next change, the look, the energy and the beat.

import { showOutputs } from "./firing.js";
import { byId, clock, element, fillList, letterColour, meterWidth, moment, setText, UNHEARD } from "./format.js";
import { LevelJudge } from "./level.js";

const CUE_SHOWN_SECONDS = 2;
const BEAT_LAMP_MS = 25;

const levelJudge = new LevelJudge();
let view;
let viewArrived;
let beatsPerBar = 4;
let previousBeat = 0;

export function showTiles(news, cue, upcoming) {
  [view, viewArrived] = [news, performance.now()];
  const { source, sends, energy } = view;
  const heard = !UNHEARD[source.state];
  byId("next-tile").hidden = !sends.includes("cue");
  byId("tempo-tile").hidden = !sends.includes("beat");
  byId("energy-tile").hidden = !sends.includes("energy");
  byId("look-tile").hidden = source.station && !showOutputs().length;
  showWhatIsOn(source);
  showNextChange(source.time, ...(heard ? [cue, upcoming, source.known?.next] : []));
  showLook(source.muted);
  setText("tier", energy?.tier ?? "–");
  byId("energy-tile").dataset.tier = energy?.tier ?? "";
  byId("energy-bar").style.width = `${100 * (energy?.value ?? 0)}%`;
  const age = `for ${clock(source.time - source.since)}`;
  setText("section-heading", source.station ? "This item began" : "Section");
  setText("label", !heard ? "–" : source.station ? moment(source.epoch + source.since) : source.label);
  byId("label").style.color = heard && !source.station ? letterColour(source.label) : "";
  setText("section-age", heard ? age : "");
  showLevel(view, heard);
}

function showWhatIsOn({ station, state, cause, content, title, known, indexing }) {
  setText("now-heading", station ? "On air" : "Now");
  setText("content", UNHEARD[cause ? "trouble" : state] ?? known?.recording ?? content ?? "listening");
  byId("now-tile").classList.toggle("named", Boolean(known));
  setText("title", known?.section || title || "");
  byId("indexing").hidden = !indexing;
  if (indexing) setText("indexing", `Library: ${indexing[0]} of ${indexing[1]} recordings indexed`);
  byId("known").hidden = !known;
  if (!known) return;
  setText("known-next", known.next ? `${known.next.name || "next mark"} in ${clock(known.next.seconds)}` : "");
  setText("known-place", `${clock(known.position)} of ${clock(known.length)}`);
  Object.assign(byId("known-bar"), { max: known.length, value: known.position });
}

function showNextChange(now, cue, upcoming, mark) {
  let [state, big, small] = ["", "–", "none expected"];
  if (cue && now - cue.decided < CUE_SHOWN_SECONDS) {
    [state, big, small] = ["cue", cue.name || cue.kind, "now"];
  } else if (upcoming) {
    const sure = `${Math.round(100 * upcoming.confidence)} % sure`;
    [state, big, small] = ["expecting", `${(upcoming.time - now).toFixed(1)} s`, upcoming.name || `${upcoming.kind}, ${sure}`];
  } else if (mark) {
    [big, small] = [clock(mark.seconds), mark.name || "next mark"];
  }
  byId("next-tile").className = `tile ${state}`;
  setText("countdown", big);
  setText("next-kind", small);
}

function showLook(muted) {
  const output = showOutputs().find(({ look }) => look) ?? showOutputs()[0];
  const failed = showOutputs().some(({ healthy }) => !healthy);
  setText("look", output?.look || "–");
  const state = output?.look ? "sent" : "none yet";
  setText("look-where", !output ? "no software chosen" : failed ? "not delivered" : muted ? "muted" : state);
  byId("look-tile").classList.toggle("fault", failed);
}

function showLevel({ source, peaks, channels }, heard) {
  setText("level", !heard ? "–" : source.level > -100 ? `${source.level.toFixed(0).replace("-", "−")} dB` : "silent");
  byId("level-bar").style.width = meterWidth(source.level);
  const chosen = peaks.filter((_, index) => !channels.length || channels.includes(index + 1));
  const [verdict, advice] = chosen.length ? levelJudge.judge(chosen) : [];
  setText("level-advice", advice && verdict !== "silent" ? verdict : "");
}

// The feed ticks ten times a second, too coarse for a beat lamp, so this runs on from the last beat.
function showBeat() {
  if (!view || byId("source").hidden || byId("tempo-tile").hidden) return;
  const { beat } = view;
  const now = view.source.time + (performance.now() - viewArrived) / 1000;
  const beatsSince = beat ? Math.floor(((now - beat.time) * beat.bpm) / 60) : Infinity;
  const pulse = beatsSince < 3;
  if (pulse) {
    if (beat.beat === 1 && previousBeat >= 3) beatsPerBar = previousBeat;
    beatsPerBar = Math.max(beatsPerBar, beat.beat);
    previousBeat = beat.beat;
  }
  const count = pulse ? beat.beat - 1 + Math.max(beatsSince, 0) : -1;
  setText("bpm", pulse ? beat.bpm.toFixed(0) : "–");
  byId("bpm").classList.toggle("counting", pulse);
  setText("bar", pulse ? `bar ${beat.bar + Math.floor(count / beatsPerBar)}` : "");
  const lamps = Array.from({ length: beatsPerBar }, (_, place) => place === count % beatsPerBar);
  fillList(byId("beats"), lamps, (on) => element("i", "", on ? "now" : ""));
}

setInterval(showBeat, BEAT_LAMP_MS);
