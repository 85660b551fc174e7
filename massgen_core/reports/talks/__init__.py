"""A talk is a list of slides on a run, a comparison or a study. The page, PowerPoint and the video all draw it."""
