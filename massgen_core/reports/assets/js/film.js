// The page from which a talk's video is shot. as_video.py calls `poseSlide` for each frame.

import { fitBox, fitSlide, slideFrom, typefaceLoaded } from "./slide.js";

window.poseSlide = (html, caption, progress) => {
  const subtitle = document.querySelector(".mg-subtitle");
  const slide = slideFrom(html);
  document.querySelector(".mg-screen").replaceChildren(slide);
  subtitle.firstChild.textContent = caption;
  document.querySelector("progress").value = progress;
  fitBox(subtitle, 1);
  fitSlide(slide);
};

typefaceLoaded().then(() => (document.body.dataset.ready = ""));
