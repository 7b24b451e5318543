// Starts the browser that OPSHELF_BROWSER names: `chromium`, the default, or `firefox`. CHROMIUM and FIREFOX name their
// programs if those are not on PATH.

import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { after } from "node:test";
import { chromium, firefox } from "playwright-core";

export const isFirefox = process.env.OPSHELF_BROWSER === "firefox";

const onPath = (programs) =>
  execFileSync("sh", ["-c", programs.map((name) => `command -v ${name}`).join(" || ")], { encoding: "utf8" }).trim();

/** A proxy that forwards nothing. Browsers use it for every host but loopback, so no request leaves the machine. */
async function deadEndProxy() {
  const refuse = (request) => request.socket.destroy();
  const server = createServer(refuse).on("connect", refuse).unref();
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

function launchChromium(proxyPort) {
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? onPath(["chromium"]),
    args: [
      `--proxy-server=127.0.0.1:${proxyPort}`,
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
      "--disable-gpu",
      "--disable-quic",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
    ],
  });
}

function launchFirefox(proxyPort) {
  return firefox.launch({
    // This channel drives a stock Firefox over WebDriver BiDi.
    channel: "moz-firefox",
    executablePath: process.env.FIREFOX ?? onPath(["firefox-esr", "firefox"]),
    // Without this, a release build ignores `services.settings.server`.
    env: { ...process.env, MOZ_REMOTE_SETTINGS_DEVTOOLS: "1" },
    firefoxUserPrefs: {
      "services.settings.server": "data:,#remote-settings-dummy/v1",
      "network.dns.disabled": true,
      "network.proxy.type": 1,
      "network.proxy.failover_direct": false,
      "network.proxy.allow_bypass": false,
      "network.proxy.http": "127.0.0.1",
      "network.proxy.http_port": proxyPort,
      "network.proxy.ssl": "127.0.0.1",
      "network.proxy.ssl_port": proxyPort,
    },
  });
}

export const browser = await (isFirefox ? launchFirefox : launchChromium)(await deadEndProxy());
after(() => browser.close());
