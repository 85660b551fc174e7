name: Gemini in three roles
description: An explainer, a checker and a sceptic on gemini-3.5-flash-lite. Needs only GOOGLE_API_KEY.
agents:
  - id: explainer
    name: Explainer
    system_message: You explain things so that a newcomer can follow, with one good example.
    looks_for: clear and easy to follow
    backend: &model {type: gemini, model: gemini-3.5-flash-lite}
  - id: checker
    name: Checker
    system_message: You check every fact and every step before you state it.
    looks_for: correct and complete
    backend: *model
  - id: sceptic
    name: Sceptic
    system_message: You look for what the obvious answer misses, and say what is uncertain.
    looks_for: honest and well reasoned
    backend: *model
