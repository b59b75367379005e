// Sends changes in order, and keeps them, across a reload too, until the server has saved them.

const RETRY_MS = 1000;

/** The server has understood, and said no: asking again would not help. */
export class Refusal extends Error {}

export async function post(address, body) {
  let response;
  try {
    response = await fetch(address, { method: "POST", body: JSON.stringify(body) });
  } catch {
    throw new Error("stream-seg label is not running");
  }
  if (response.ok) return response.json();
  const cause = await response.text();
  throw response.status === 400 ? new Refusal(cause) : new Error(cause);
}

export class Outbox {
  #waiting = JSON.parse(sessionStorage.getItem("outbox") ?? "[]");
  #sending = null;

  /** `onState(count, cause)` tells how many changes are unsaved, and why; `onRefusal(cause)` that one never will be. */
  constructor(onState, onRefusal) {
    this.onState = onState;
    this.onRefusal = onRefusal;
    addEventListener("beforeunload", (event) => this.#waiting.length && event.preventDefault());
  }

  add(change) {
    this.#waiting.push(change);
    this.#changed();
    this.drained();
  }

  /** Resolves once nothing waits. */
  drained() {
    if (this.#waiting.length) this.#sending ??= this.#send();
    return this.#sending;
  }

  async #send() {
    while (this.#waiting.length) {
      try {
        await post("api/change", this.#waiting[0]);
      } catch (error) {
        if (!(error instanceof Refusal)) {
          this.#changed(error.message);
          await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
          continue;
        }
        this.onRefusal(error.message);
      }
      this.#waiting.shift();
      this.#changed();
    }
    this.#sending = null;
  }

  #changed(cause) {
    sessionStorage.setItem("outbox", JSON.stringify(this.#waiting));
    this.onState(this.#waiting.length, cause);
  }
}
