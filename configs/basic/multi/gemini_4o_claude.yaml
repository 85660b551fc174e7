name: "Case study: Gemini, GPT-4o and Claude (older models)"
description: The team of MassGen's creative-writing study, with web search. Needs Google, OpenAI and Anthropic keys.
agents:
  - id: gemini
    name: Gemini
    backend: {type: gemini, model: gemini-2.5-flash, enable_web_search: true}
  - id: gpt
    name: GPT
    backend: {type: openai, model: gpt-4o, enable_web_search: true}
  - id: claude
    name: Claude
    backend: {type: claude, model: claude-3-5-haiku-20241022, enable_web_search: true}
