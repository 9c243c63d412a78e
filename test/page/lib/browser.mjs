// Starts the installed Chromium: the one that $CHROMIUM names, or else `chromium` on the PATH.
import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";

export function launch() {
  const find = ["-c", 'command -v "${CHROMIUM:-chromium}"'];
  return chromium.launch({
    executablePath: execFileSync("sh", find, { encoding: "utf8" }).trim(),
    // Chromium cannot use its sandbox as root.
    chromiumSandbox: process.getuid() !== 0,
    args: ["--disable-gpu", "--disable-quic"],
  });
}

// Waits for whatever the last action has asked to be drawn.
export function settle(page) {
  return page.evaluate(
    () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))),
  );
}
