"""What agents can use: MCP servers, the user's files, and Python in a sandbox. Only a run with tools imports it."""
