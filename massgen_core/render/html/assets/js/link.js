// Runs ES modules that came with the page, and returns a promise of the last. See scripts.py.
// A module is a list of pieces of its source, in which a number stands for the address of an earlier module.
async (modules) => {
  const addresses = [];
  for (const pieces of modules) {
    const source = pieces.map((piece) => (typeof piece === "number" ? addresses[piece] : piece)).join("");
    addresses.push(`data:text/javascript,${encodeURIComponent(source)}`);
  }
  return (await Promise.all(addresses.map((address) => import(address)))).at(-1); // all are fetched at once
}
