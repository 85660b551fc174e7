name: GPT in three roles
description: An explainer, a checker and a sceptic on gpt-6-luna. Needs only OPENAI_API_KEY.
agents:
  - id: explainer
    name: Explainer
    system_message: You explain things so that a newcomer can follow, with one good example.
    looks_for: clear and easy to follow
    backend: &model {type: openai, model: gpt-6-luna}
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
