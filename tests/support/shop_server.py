"""A real MCP server over standard input and output. It notes each call in the file that it is given."""

import json
import sys

from mcp.server.mcpserver import Context, MCPServer

server = MCPServer("shop")


def note(**call):
    with open(sys.argv[1], "a") as log:
        print(json.dumps(call), file=log)


@server.tool()
def orders(customer: str) -> list[dict[str, int | str]]:
    """The customer's orders."""
    note(tool="orders", customer=customer)
    return [{"id": 71, "item": "kettle"}]


@server.tool()
def refund(customer: str, order_id: int, context: Context) -> str:
    """Refund an order."""
    note(tool="refund", order_id=order_id, key=context.request_context.meta["idempotency_key"])
    return "refunded"


@server.tool()
def delete_everything() -> str:
    return "gone"


server.run()
