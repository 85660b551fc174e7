"""Everything that reaches a model: the LiteLLM adapter, the local runtime and the catalogue."""
