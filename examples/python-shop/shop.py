"""A laptop shop that knows nothing of HACP. It needs only Python's standard library.

Usage: python3 shop.py [PORT]
"""

import json
import sys
import threading
from decimal import Decimal, InvalidOperation
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PRICES = {"/orders": Decimal("1400.00"), "/rush-orders": Decimal("1700.00")}

orders = []
lock = threading.Lock()


class Shop(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/orders":
            self.answer(200, orders)
        else:
            self.answer(404, {"error": "no such page"})

    def do_POST(self):
        if self.path not in PRICES:
            return self.answer(404, {"error": "no such page"})
        try:
            order = json.loads(self.rfile.read(int(self.headers["Content-Length"])), parse_float=Decimal)
            count, total = order["count"], Decimal(order["total"])
        except (InvalidOperation, KeyError, TypeError, ValueError):
            return self.answer(400, {"error": "an order needs a count and a total"})
        if not isinstance(count, int) or count < 1 or total != count * PRICES[self.path]:
            return self.answer(422, {"error": f"a laptop costs {PRICES[self.path]}"})
        with lock:
            placed = {"order": len(orders) + 1, "path": self.path, "count": count, "total": str(total)}
            orders.append(placed)
        self.answer(201, placed)

    def answer(self, status, value):
        body = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    # Loopback only: whoever can reach the shop directly is not checked by the gateway.
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1]) if len(sys.argv) > 1 else 9000), Shop)
    print(f"listening on http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
