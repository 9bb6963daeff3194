// The kernel's handle on the web worker that runs learner code. runner/web_channel.py uses it.

const REWIND_SECONDS = 5; // it takes a hundredth of that, unless learner code holds it up

export class Child {
  #release;
  #worker;
  #unread = "";
  #hasEnded = false;
  #wake = () => {};
  #ready = Promise.resolve();

  constructor(release) {
    this.#release = release;
    this.#start();
  }

  #start() {
    if (this.#worker) this.#worker.onmessage = this.#worker.onerror = null;
    this.#worker?.terminate();
    this.#worker = new Worker(new URL("worker.mjs", import.meta.url), { type: "module" });
    this.#worker.postMessage({ job: "grade", release: this.#release });
    this.#listen();
  }

  #listen() {
    [this.#unread, this.#hasEnded] = ["", false];
    this.#worker.onmessage = ({ data }) => this.#hear(data);
    this.#worker.onerror = () => this.#hear(null);
  }

  #hear(text) {
    if (text === null) this.#hasEnded = true;
    else this.#unread += text;
    this.#wake();
  }

  // Leaves a Python in which no learner code has run. One that is busy can only be terminated.
  renew(isIdle) {
    if (!isIdle) return this.#start();
    this.#ready = new Promise((resolve) => {
      const finish = (isRewound) => {
        clearTimeout(timer);
        resolve(isRewound ? this.#listen() : this.#start());
      };
      const timer = setTimeout(finish, 1000 * REWIND_SECONDS);
      this.#worker.onmessage = ({ data }) => typeof data !== "string" && finish(data);
      this.#worker.postMessage("");
    });
  }

  // Call this after `renew`, before anything else.
  ready() {
    return this.#ready;
  }

  send(line) {
    this.#worker.postMessage(line);
  }

  // Whole lines; or "" once the worker has ended; or undefined after `seconds` of silence.
  async read(seconds) {
    if (!this.#unread && !this.#hasEnded) {
      let timer;
      await new Promise((resolve) => {
        this.#wake = resolve;
        timer = setTimeout(resolve, 1000 * seconds);
      });
      clearTimeout(timer);
    }
    const text = this.#unread;
    this.#unread = "";
    return text || (this.#hasEnded ? "" : undefined);
  }
}
