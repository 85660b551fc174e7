// Applies the changes that patches.py makes. It copies what it changes, since a chart is redrawn when its object is new.
export function patched(old, change) {
  if (!Array.isArray(change)) return change;
  const [kept, more] = change;
  if (more === undefined) return kept;
  if (typeof more === "string") return old.slice(0, kept) + more;
  const fresh = Array.isArray(old) ? old.slice(0, kept) : { ...old };
  for (const [key, each] of Object.entries(more)) fresh[key] = patched(old[key], each);
  return fresh;
}
