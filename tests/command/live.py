"""A real mosquitto and Alertmanager, a publisher and a webhook, all on loopback."""
import json
import os
import shutil
import subprocess
import threading
import time
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness import PATIENCE, CommandTest, connect, free_port, until


def packet(kind, body):
    length, size = b"", len(body)
    while size >= 128:
        length, size = length + bytes([size % 128 + 128]), size // 128
    return bytes([kind]) + length + bytes([size]) + body


def counted(data):
    return len(data).to_bytes(2, "big") + data


class Broker:
    def __init__(self, folder):
        self.folder = folder
        self.port = free_port()
        self.process = None

    def start(self, *settings):
        lines = [f"listener {self.port} 127.0.0.1", "log_dest none", "user root", "set_tcp_nodelay true",
                 f"persistence_location {self.folder}/"]
        defaults = {"allow_anonymous": "true", "persistence": "true", "max_queued_messages": "0"}
        defaults.update(setting.split() for setting in settings)
        lines += [f"{name} {value}" for name, value in defaults.items()]
        (self.folder / "mosquitto.conf").write_text("\n".join(lines) + "\n")
        program = shutil.which("mosquitto") or "/usr/sbin/mosquitto"
        self.process = subprocess.Popen([program, "-c", self.folder / "mosquitto.conf"])
        connect(self.port).close()

    def stop(self):
        self.process.terminate()
        self.process.wait(PATIENCE)

    def publish(self, payloads, topic="plant", retain=False):
        """Returns once the broker has confirmed each."""
        with connect(self.port) as link, link.makefile("rb") as answers:
            link.sendall(packet(0x10, counted(b"MQTT") + b"\x04\x02\x00\x3c" + counted(b"")))
            assert answers.read(4) == b"\x20\x02\x00\x00"
            for first in range(0, len(payloads), 100):
                some = payloads[first:first + 100]
                link.sendall(b"".join(packet(0x32 + retain, counted(topic.encode()) + bytes([0, i + 1]) + text.encode())
                                      for i, text in enumerate(some)))
                assert len(answers.read(4 * len(some))) == 4 * len(some)
            link.sendall(packet(0xe0, b""))


class Receiver:
    """Takes posts while `status` is 200, after `delay` seconds."""

    def __init__(self):
        self.port = free_port()
        self.status = 200
        self.delay = 0
        self.headers = {}
        self.attempts = []
        self.posts = []
        self.server = None

    def start(self, tls=None):
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"]))
                status = receiver.status
                receiver.attempts.append(time.monotonic())
                time.sleep(receiver.delay)
                if status == 200 and body:
                    receiver.posts.append((self.headers["Idempotency-Key"], json.loads(body)))
                self.send_response(status)
                for name, value in {"Content-Length": "0", **receiver.headers}.items():
                    self.send_header(name, value)
                self.end_headers()

            def log_message(self, *arguments):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        self.server.handle_error = lambda *arguments: None
        if tls:
            self.server.socket = tls.wrap_socket(self.server.socket, server_side=True)
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        self.server.shutdown()
        self.server.server_close()

    def values(self, name):
        return [row[name] for _, row in self.posts]


class Alertmanager:
    """It passes each alert on to a webhook at once."""

    def __init__(self, folder, receiver):
        self.folder = folder
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.process = None
        route = {"receiver": "hook", "group_by": ["..."], "group_wait": "0s", "group_interval": "50ms"}
        hook = {"name": "hook", "webhook_configs": [{"url": f"http://127.0.0.1:{receiver.port}/"}]}
        (folder / "alertmanager.yml").write_text(json.dumps({"route": route, "receivers": [hook]}))

    def start(self):
        self.process = subprocess.Popen(
            ["prometheus-alertmanager", f"--config.file={self.folder}/alertmanager.yml", "--cluster.listen-address=",
             f"--storage.path={self.folder}/alertmanager", f"--web.listen-address=127.0.0.1:{self.port}"],
            stderr=subprocess.DEVNULL, env={"PATH": os.environ["PATH"]})
        connect(self.port).close()

    def stop(self):
        self.process.kill()
        self.process.wait(PATIENCE)

    def firing(self):
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{self.url}/api/v2/alerts") as answer:
            return json.load(answer)


class LiveTest(CommandTest):
    def start_alertmanager(self, receiver):
        alertmanager = Alertmanager(self.folder, receiver)
        alertmanager.start()
        self.addCleanup(alertmanager.stop)
        return alertmanager

    def start_broker(self, *settings):
        broker = Broker(self.folder)
        broker.start(*settings)
        self.addCleanup(broker.stop)
        return broker

    def start_receiver(self, tls=None):
        receiver = Receiver()
        receiver.start(tls)
        self.addCleanup(receiver.stop)
        return receiver

    def start_logged(self, *arguments, **options):
        """Its messages are added to `log()`."""
        with open(self.folder / "log", "a") as log:
            return self.start(*arguments, stderr=log, **options)

    def lines_of(self, name):
        """The whole lines that a file has so far."""
        path = self.folder / name
        return (path.read_text() if path.exists() else "").split("\n")[:-1]

    def await_lines(self, name, count):
        return until(lambda: len(lines := self.lines_of(name)) >= count and lines)

    def log(self):
        return (self.folder / "log").read_text()

    def await_log(self, text):
        until(lambda: text in self.log())

    def stop(self, run):
        run.terminate()
        self.assertEqual(run.wait(PATIENCE), 0, self.log())

    def make_session(self, broker, name, topic="plant", qos=1):
        subprocess.run(["mosquitto_sub", "-h", "127.0.0.1", "-p", str(broker.port), "-t", topic, "-q", str(qos),
                        "-i", name, "-c", "-E"], check=True, timeout=PATIENCE)
