# @examples/local/three_models, with assumed prices that stand for the work done, which a shared computer's clock cannot:
# for each billion parameters, $0.04 a million tokens read and $0.10 a million written.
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
      price: {input_per_million_usd: 0.10, output_per_million_usd: 0.25}
  - id: smollm3
    name: SmolLM3
    system_message: *role
    looks_for: correct
    backend:
      <<: *model
      model: HuggingFaceTB/SmolLM3-3B
      price: {input_per_million_usd: 0.124, output_per_million_usd: 0.31}
  - id: smollm2
    name: SmolLM2
    system_message: *role
    looks_for: correct
    backend:
      <<: *model
      model: HuggingFaceTB/SmolLM2-1.7B-Instruct
      price: {input_per_million_usd: 0.068, output_per_million_usd: 0.17}
orchestrator:
  protocol: majority
  max_rounds: 1
  final_answer_strategy: winner_reuse
