// A talk's address says what its window shows, so that a reload or Back comes to the same place.

// `from` is the collection and its slide, with a space between them, in the talk on a what-if that began there.
export function readAddress() {
  const query = new URLSearchParams(location.search);
  const key = query.get("slide") ?? "";
  const view = ["edit", "notes"].find((each) => query.has(each)) ?? (key ? "show" : "start");
  return { ids: query.getAll("id"), key, view, blind: query.has("blind"), theme: query.get("theme"), from: query.get("from") };
}

export function addressOf({ ids, key, view, blind, theme, from }) {
  const query = new URLSearchParams(ids.map((id) => ["id", id]));
  if (view === "edit" || view === "notes") query.set(view, 1);
  if (view !== "start" && key) query.set("slide", key);
  if (blind) query.set("blind", 1);
  if (theme) query.set("theme", theme);
  if (from) query.set("from", from);
  return `?${query}`;
}
