name: One larger model on this computer
description: SmolLM2 1.7B works through a problem alone. A baseline for studies.
agent:
  id: solver
  name: Solver
  system_message: 'Solve the problem step by step. End with "The answer is" and the answer.'
  backend:
    type: local
    model: HuggingFaceTB/SmolLM2-1.7B-Instruct
    max_tokens: 280
    context_window: 2048
    temperature: 0.3
