// A web worker with a Python of its own. Its first message names its job. It posts null if it fails.
import { restorePython } from "./restore.mjs";
import { checkpoint } from "./rewind.mjs";

const lines = [];
let wake = () => {};

onmessage = async ({ data: { job, release, files } }) => {
  onmessage = ({ data }) => {
    lines.push(data);
    wake();
  };
  try {
    const python = await restorePython(release);
    await (job === "grade" ? grade(python) : upgrade(python, files));
  } catch (error) {
    console.debug(error);
  }
  postMessage(null);
};
onunhandledrejection = () => postMessage(null); // as when learner code ends Python

async function grade(python) {
  const nextLine = async () => {
    while (!lines.length) await new Promise((resolve) => (wake = resolve));
    return lines.shift();
  };
  const signalEvery = (seconds, signal) => python.setInterruptBuffer(timer(seconds, signal));
  const { main } = python.pyimport("autograder.runner.web_child");
  const { partial } = python.pyimport("functools");
  const post = (text) => postMessage(text ?? null); // Python's None arrives as undefined
  const obey = partial(main, nextLine, post, signalEvery);
  const rewind = checkpoint(python);
  for (;;) {
    await obey.callPromising(); // until it is sent an empty line
    if (!rewind()) return;
    postMessage(true);
  }
}

// Python looks into this "buffer" for a signal every few steps. It holds one each time that Python
// has run for `seconds`. A browser has no processor clock, so a long gap between two looks, in
// which a busy machine ran something else, counts as one millisecond.
function timer(seconds, signal) {
  let [looked, used] = [performance.now(), 0];
  return {
    get 0() {
      const now = performance.now();
      used += Math.min(now - looked, 1);
      looked = now;
      if (used < 1000 * seconds) return 0;
      used = 0;
      return signal;
    },
    set 0(cleared) {},
  };
}

function upgrade(python, files) {
  postMessage(JSON.parse(python.pyimport("autograder.learner.in_browser").upgraded(files)));
}
