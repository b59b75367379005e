// What the page's parts share: who is listening to which song.

export const RETRY_MS = 1000;

export const $ = (id) => document.getElementById(id);
export let study, notebook;

export const state = {
  listener: null, // name, number and skill
  playlist: [],
  place: 0,
  open: null, // the song that can be played and marked: { song, duration, marks, end, note, history }
  editor: null,
  refused: false, // whether the latest change was lost
  backspacedAt: 0, // the time of the mark that Backspace deleted, until the listener seeks or undoes
};

export async function learnMode() {
  ({ study, notebook } = await (await fetch("api/mode")).json());
}

export function complain(text) {
  $("problem").textContent = text;
  $("problem").hidden = !text;
}

export function about(song) {
  return { notebook, number: state.listener.number, listener: state.listener.name, song };
}

export function showSongs() {
  const sought = $("find")?.value.trim().toLowerCase() ?? "";
  const options = state.playlist.flatMap(({ song, begun }, index) => {
    const text = study
      ? `${index + 1} of ${state.playlist.length}: ${song}${begun ? " ✓" : ""}`
      : `${begun ? "✓" : "○"} ${song}`;
    return song.toLowerCase().includes(sought) ? Object.assign(new Option(text, index), { title: song }) : [];
  });
  $("songs").replaceChildren(...options);
  $("songs").value = state.place;
}
