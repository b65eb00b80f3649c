"""Small HTTP servers on loopback, which stand for cameras and proxies."""

import http.server
import threading
from contextlib import contextmanager


class Quiet(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def on_loopback(handler, tls=None):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.handle_error = lambda *_: None  # Clients hang up.
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        try:
            yield f"{'https://localhost' if tls else 'http://127.0.0.1'}:{server.server_port}"
        finally:
            server.shutdown()
            thread.join()
