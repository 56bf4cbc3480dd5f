"""The MCP server: thin tools over the library and the stored projects."""
