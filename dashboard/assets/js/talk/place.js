// Where a talk stands after its slides have changed under the presenter.

const has = (slides, key) => slides.some((slide) => slide.key === key);

// A talk that is not a collection's is one section, with no key.
export const sectionWith = (key, sections) => sections.find((each) => each.key && key.startsWith(`${each.key}/`)) ?? sections[0];

// `before` and `now` each have the `slides`, and the `section` that was on the screen.
export function placeAfter(key, before, now) {
  const { slides, section } = now;
  if (!slides.length) return key;
  const at = (wanted) => slides.findIndex((slide) => slide.key === wanted);
  // In a live slot, another run's results are shown from their beginning, and so is a failure. What leads up to them stays as it is.
  const old = before.section;
  const hasSwitched = section.slot && old?.key === section.key && (old.run !== section.run || old.slot !== section.slot);
  if (hasSwitched && section.resumesAt && at(key) > at(section.resumesAt)) return section.resumesAt;
  if (has(slides, key)) return key;
  if (section.resumesAt && (hasSwitched || /(^|\/)live$/.test(key))) return section.resumesAt;
  const was = before.slides.findIndex((slide) => slide.key === key);
  if (was < 0 && key && before.slides.length && now.view === "notes") return key; // the slides' window has had it first
  if (was < 0) return (section.slides[0] ?? slides[0]).key;
  const passed = before.slides.slice(0, was).findLast((slide) => has(slides, slide.key));
  return slides[Math.min(at(passed?.key) + 1, slides.length - 1)].key;
}
