# The recorded study's models. The prices are assumed, and stand for the work done, which a shared computer's clock cannot:
# for each billion parameters, $0.04 a million tokens read and $0.10 a million written.
agents:
  - id: smollm2
    name: SmolLM2 1.7B
    backend: &model
      type: local
      model: HuggingFaceTB/SmolLM2-1.7B-Instruct
      max_tokens: 320
      context_window: 2048
      temperature: 0.3
      price: {input_per_million_usd: 0.068, output_per_million_usd: 0.17}
  - id: granite
    name: Granite 2B
    backend:
      <<: *model
      model: ibm-granite/granite-3.3-2b-instruct
      price: {input_per_million_usd: 0.10, output_per_million_usd: 0.25}
  - id: smollm3
    name: SmolLM3 3B
    backend:
      <<: *model
      model: HuggingFaceTB/SmolLM3-3B
      price: {input_per_million_usd: 0.124, output_per_million_usd: 0.31}
  - id: granite-8b
    name: Granite 8B
    backend:
      <<: *model
      model: ibm-granite/granite-3.3-8b-instruct
      price: {input_per_million_usd: 0.328, output_per_million_usd: 0.82}
orchestrator:
  max_rounds: 1
  final_answer_strategy: winner_reuse
