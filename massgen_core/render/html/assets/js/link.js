// Runs ES modules that came with the page, and returns a promise of the last. See scripts.py.
// A module is a list of pieces of its source, in which a number stands for the address of an earlier module.
async (modules) => {
  const known = (window.moduleAddresses ??= new Map()); // so that the parts of one page share each module
  const addresses = [];
  for (const pieces of modules) {
    const source = pieces.map((piece) => (typeof piece === "number" ? addresses[piece] : piece)).join("");
    if (!known.has(source)) known.set(source, URL.createObjectURL(new Blob([source], { type: "text/javascript" })));
    addresses.push(known.get(source));
  }
  return (await Promise.all(addresses.map((address) => import(address)))).at(-1); // all are fetched at once
}
