name: Gemini, GPT and Claude
description: A current, low-priced model from each of three providers. Needs Google, OpenAI and Anthropic keys.
agents:
  - id: gemini
    name: Gemini
    backend: {type: gemini, model: gemini-3.5-flash-lite}
  - id: gpt
    name: GPT
    backend: {type: openai, model: gpt-6-luna}
  - id: claude
    name: Claude
    backend: {type: claude, model: claude-haiku-5-5}
