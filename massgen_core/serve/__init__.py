"""Teams as models on an OpenAI-compatible endpoint."""
