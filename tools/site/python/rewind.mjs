// Putting a Python back as it was, which costs one copy of its memory and stands in for a fork.

const MAX_GROWTH = 200e6; // bytes. WebAssembly gives memory back only when its worker ends.

// Gives a function that rewinds Python to this moment, and says whether it could. Call both while
// no Python code is running or waiting.
export function checkpoint({ _module: module, FS }) {
  // JavaScript's state is not rewound, so neither side may hold anything new of the other's. A
  // timer that asyncio left behind, for example, would call into memory that has changed.
  const heldByJavaScript = new Set();
  module.finalizationRegistry = {
    register: (proxy) => heldByJavaScript.add(proxy),
    unregister: (proxy) => heldByJavaScript.delete(proxy),
  };
  const heldByPython = module._hiwire_num_refs();
  const memory = module.HEAPU8.slice();
  const openFiles = FS.streams.map(Boolean);

  return () => {
    if (heldByJavaScript.size || module._hiwire_num_refs() !== heldByPython) return false;
    if (module.HEAPU8.length > memory.length + MAX_GROWTH) return false;
    for (const file of FS.streams) if (file && !openFiles[file.fd]) FS.close(file);
    module.HEAPU8.fill(0, memory.length).set(memory);
    return true;
  };
}
