// Puts slides on a talk's screens. A slide is built once, and fitted once for each size of screen.

import { fitSlide, slideFrom } from "../../../../massgen_core/reports/assets/js/slide.js";

export class Screens {
  constructor() {
    Object.assign(this, { drawn: new Map(), invite: "" });
  }

  keepOnly(slides) {
    const keys = new Set(slides.map((slide) => slide.key));
    for (const key of this.drawn.keys()) if (!keys.has(key)) this.drawn.delete(key);
  }

  // Returns the slide's element. Given no slide, it empties the screen.
  put(screen, slide) {
    if (!slide) return screen.replaceChildren();
    if (this.drawn.get(slide.key)?.html !== slide.html) this.drawn.set(slide.key, { html: slide.html, element: slideFrom(slide.html) });
    const drawn = this.drawn.get(slide.key);
    if (screen.firstElementChild !== drawn.element) screen.replaceChildren(drawn.element);
    this.fillInvitations(drawn.element.querySelectorAll(".mg-invitation"));
    const size = `${screen.clientWidth} by ${screen.clientHeight}, ${Boolean(this.invite)}`;
    if (drawn.size !== size) fitSlide(drawn.element);
    drawn.size = size;
    return drawn.element;
  }

  fillInvitations(places) {
    for (const place of places) if (place.html !== this.invite) place.innerHTML = place.html = this.invite;
  }
}
