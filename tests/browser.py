"""Drives a headless Chromium by its DevTools protocol, over a pair of pipes."""

import base64
import json
import os
import select
import shutil
import subprocess

PROGRAM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--no-sandbox",  # It cannot have one as root, and it opens only the tests' own files.
    "--disable-dev-shm-usage",
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--hide-scrollbars",
]
PATIENCE = 120  # Seconds.


class Browser:
    """One tab."""

    def __init__(self, profile):
        # Chromium wants the pipes as descriptors 3 and 4.
        shell = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh"]
        command = [*shell, PROGRAM, *FLAGS, f"--user-data-dir={profile}"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.unread, self.events, self.session = b"", [], {}
        tab = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **tab, flatten=True)
        for domain in ["Log", "Network", "Page", "Runtime"]:
            self.call(f"{domain}.enable")

    def close(self):
        self.process.stdin.close()
        self.process.wait(PATIENCE)

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], PATIENCE)[0], "Chromium hangs"
            more = os.read(self.process.stdout.fileno(), 1 << 20)
            assert more, "Chromium has ended"
            self.unread += more
        message, _, self.unread = self.unread.partition(b"\0")
        return json.loads(message)

    def call(self, method, **parameters):
        request = {"id": 1, "method": method, "params": parameters, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while "id" not in (message := self.receive()):
            self.events.append(message)
        assert "result" in message, message
        return message["result"]

    def seen(self, method):
        """The events of this kind since the page was opened."""
        return [event["params"] for event in self.events if event["method"] == method]

    def open(self, path, width=1280, height=900):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self.events.append(self.receive())
        assert self.problems() == []

    def problems(self):
        """Exceptions, and what the browser complains of, such as a request that it blocked."""
        return self.seen("Runtime.exceptionThrown") + self.seen("Log.entryAdded")

    def evaluate(self, expression):
        answer = self.call(
            "Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def each(self, selector, expression):
        """Evaluates `expression` with `it` as each element that is selected."""
        return self.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})].map((it) => {expression})"
        )

    def texts(self, selector):
        return self.each(selector, "it.textContent")

    def rows(self, selector):
        return self.each(f"{selector} tr", "[...it.cells].map((cell) => cell.textContent)")

    def click(self, selector):
        (_,) = self.each(selector, "it.click()")
        self.wait_for_paint()

    def enter(self, selector, text):
        """Sets a search box or a drop-down list."""
        change = f"(it.value = {json.dumps(text)}, it.dispatchEvent(new Event('input')))"
        (_,) = self.each(selector, change)
        self.wait_for_paint()

    def wait_for_paint(self):
        self.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")

    def screenshot(self):
        """As PNG."""
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])
