"""Runs a Lambda function on each event that `asgsim serve --notify` posts: lambda_runner.py MODULE.FUNCTION PORT"""

import importlib
import json
import os
import sys
import threading
import traceback
from http.server import BaseHTTPRequestHandler, HTTPServer

sys.path.insert(0, os.getcwd())
module, name = sys.argv[1].rsplit(".", 1)
function = getattr(importlib.import_module(module), name)


def invoke(event):
    try:
        function(event, None)
    except Exception:
        # To die is to fail the run.
        traceback.print_exc()
        os._exit(1)


class Invoker(BaseHTTPRequestHandler):
    def do_POST(self):
        """Answers at once, as Lambda does when it is invoked asynchronously."""
        event = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        threading.Thread(target=invoke, args=[event], daemon=True).start()
        self.send_response_only(202)
        self.end_headers()


HTTPServer(("127.0.0.1", int(sys.argv[2])), Invoker).serve_forever()
