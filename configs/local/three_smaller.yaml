name: Three smaller models on this computer
description: Three copies of SmolLM2 360M work through a problem, then vote. Quick, and often wrong.
agents:
  - id: first
    name: First solver
    system_message: &role 'Solve the problem step by step. End with "The answer is" and the answer.'
    looks_for: correct
    backend: &model
      type: local
      model: HuggingFaceTB/SmolLM2-360M-Instruct
      max_tokens: 220
      context_window: 2048
      temperature: 0.3
  - id: second
    name: Second solver
    system_message: *role
    looks_for: free of arithmetic slips
    backend: *model
  - id: third
    name: Third solver
    system_message: *role
    looks_for: what the question asks for
    backend: *model
orchestrator:
  max_rounds: 1
  skip_final_presentation: true  # presenting would nearly double the time
