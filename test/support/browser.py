"""Headless Chromium with no network, driven over a pipe by its DevTools protocol."""

import base64
import json
import os
import select
import shutil
import subprocess
from pathlib import Path
from typing import Any

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
PATIENCE_S = 120
_FLAGS = (
    "--headless",
    "--remote-debugging-pipe",
    "--no-first-run",
    "--hide-scrollbars",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--use-angle=swiftshader",  # WebGL with no graphics card
    "--enable-unsafe-swiftshader",
)
_ALL_DRAWN = """new Promise(function check(done) {
  const waiting = document.readyState !== "complete" || document.querySelector(".plot:not(.drawn)");
  waiting && !window.failed ? setTimeout(check, 20, done) : done();
})"""


class Browser:
    def __init__(self, profile: Path) -> None:
        flags = [*_FLAGS, f"--user-data-dir={profile}", *["--no-sandbox"] * (os.geteuid() == 0)]
        # Chromium takes commands on descriptor 3, and answers on 4.
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh", CHROMIUM, *flags]
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
        )
        self._unread, self._calls, self._session, self._events = b"", 0, {}, []
        target = self._call("Target.createTarget", url="about:blank")
        self._session = self._call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self._call(f"{domain}.enable")
        cut = {"latency": 0, "downloadThroughput": -1, "uploadThroughput": -1}
        self._call("Network.emulateNetworkConditions", offline=True, **cut)
        watch = "addEventListener('error', () => window.failed = true)"
        self._call("Page.addScriptToEvaluateOnNewDocument", source=watch)

    def open(self, path: Path, width: int = 1200) -> None:
        """Returns once every plot is drawn, or a script has failed."""
        self._events.clear()
        screen = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self._call("Emulation.setDeviceMetricsOverride", **screen)
        self._call("Page.navigate", url=path.as_uri())
        while not self._seen("Page.loadEventFired"):
            self._events.append(self._receive())
        self.evaluate(_ALL_DRAWN)

    def evaluate(self, script: str) -> Any:
        reply = self._call(
            "Runtime.evaluate", expression=script, awaitPromise=True, returnByValue=True
        )
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def screenshot(self, path: Path) -> None:
        reply = self._call("Page.captureScreenshot", captureBeyondViewport=True)
        path.write_bytes(base64.b64decode(reply["data"]))

    @property
    def errors(self) -> list[Any]:
        logged = [entry["entry"] for entry in self._seen("Log.entryAdded")]
        return [
            *self._seen("Runtime.exceptionThrown"),
            *(call for call in self._seen("Runtime.consoleAPICalled") if call["type"] == "error"),
            *(entry for entry in logged if entry["level"] == "error"),
        ]

    @property
    def requests(self) -> list[str]:
        urls = [sent["request"]["url"] for sent in self._seen("Network.requestWillBeSent")]
        return [url for url in urls if not url.startswith("data:")]

    def close(self) -> None:
        self._process.terminate()
        self._process.communicate()

    def _seen(self, method: str) -> list[dict[str, Any]]:
        return [event["params"] for event in self._events if event.get("method") == method]

    def _call(self, method: str, **params: Any) -> dict[str, Any]:
        self._calls += 1
        message = {"id": self._calls, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        while (reply := self._receive()).get("id") != self._calls:
            self._events.append(reply)
        assert "error" not in reply, reply
        return reply["result"]

    def _receive(self) -> dict[str, Any]:
        while b"\0" not in self._unread:
            assert select.select([self._process.stdout], [], [], PATIENCE_S)[0], "Chromium hangs"
            more = self._process.stdout.read(1 << 20)
            assert more, "Chromium has ended"
            self._unread += more
        message, self._unread = self._unread.split(b"\0", 1)
        return json.loads(message)
