"""The ways in: the command line, the MCP server and the site. Each calls the API and formats its answer."""
