name: A stronger team on this computer
description: The three roles on three models, with Granite 3.3 8B as the realist. It is slower, and needs 12 GB of memory. No key is needed.
agents:
  - id: dreamer
    name: Dreamer
    system_message: Be bold. Take the surprising angle, and use concrete images.
    looks_for: correct and vivid
    backend: &smollm3
      type: local
      model: HuggingFaceTB/SmolLM3-3B
      max_tokens: 480
      context_window: 3072
      temperature: 0.7
  - id: realist
    name: Realist
    system_message: Be exact and cautious. Work things out before you conclude.
    looks_for: correct and complete
    backend: {<<: *smollm3, model: ibm-granite/granite-3.3-8b-instruct}
  - id: sceptic
    name: Sceptic
    system_message: Doubt the popular view, and take a clear side. Write with dry wit.
    looks_for: correct and to the point
    backend: {<<: *smollm3, model: ibm-granite/granite-3.3-2b-instruct}
orchestrator:
  max_rounds: 2
