name: "Case study: GPT-5 nano at three efforts (older model)"
description: The team of MassGen's super-intelligence study. Needs an OpenAI key.
agents:
  - id: quick
    name: Quick
    backend: {type: openai, model: gpt-5-nano, reasoning: {effort: minimal}}
  - id: steady
    name: Steady
    backend: {type: openai, model: gpt-5-nano, reasoning: {effort: medium}}
  - id: deep
    name: Deep
    backend: {type: openai, model: gpt-5-nano, reasoning: {effort: high}}
