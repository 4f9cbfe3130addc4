"""The MCP server. Nothing heavier than the SDK is imported until the first tool is called."""
