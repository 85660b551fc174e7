name: Three models on this computer
description: Granite, SmolLM3 and SmolLM2 each work a problem out. The answer of any two stands, and otherwise they vote.
agents:
  - id: granite
    name: Granite
    system_message: &role Work the problem out step by step.
    looks_for: correct
    backend: &model
      type: local
      model: ibm-granite/granite-3.3-2b-instruct
      max_tokens: 400
      context_window: 2048
      temperature: 0.3
  - id: smollm3
    name: SmolLM3
    system_message: *role
    looks_for: correct
    backend: {<<: *model, model: HuggingFaceTB/SmolLM3-3B}
  - id: smollm2
    name: SmolLM2
    system_message: *role
    looks_for: correct
    backend: {<<: *model, model: HuggingFaceTB/SmolLM2-1.7B-Instruct}
orchestrator:
  protocol: majority
  max_rounds: 1
  final_answer_strategy: winner_reuse
