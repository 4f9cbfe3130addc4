"""The MCP server. An agent connects without the SDK being loaded, or anything heavier."""
