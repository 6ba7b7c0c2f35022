"""No agent: an MCP server at /mcp, as some cards name for their endpoint. Usage: mcp_agent.py PORT"""

import sys

from mcp.server.mcpserver import MCPServer

if __name__ == "__main__":
    MCPServer("echo").run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
