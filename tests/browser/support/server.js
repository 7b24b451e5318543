// Starts the binary that OPSHELF names. With WEB_FROM_DISK=1, the page's files come from `web/` and not from the
// binary, so a change to them needs no build.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer, request as httpRequest } from "node:http";
import { extname, join } from "node:path";
import { createInterface } from "node:readline";
import { pipeline } from "node:stream";

export const REPOSITORY = join(import.meta.dirname, "../../..");
export const BINARY = process.env.OPSHELF ?? join(REPOSITORY, "target/debug/opshelf");
const ANY_PORT = "127.0.0.1:0";
const MEDIA_TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml" };

/** Runs `opshelf serve` on loopback until the test ends. `args` is a source, or a list of arguments. */
export async function serve(t, args, address = ANY_PORT) {
  const fromDisk = Boolean(process.env.WEB_FROM_DISK);
  const binary = await startBinary(t, [args].flat(), fromDisk ? ANY_PORT : address);
  const server = fromDisk ? await startDiskProxy(t, binary, address) : binary;
  return { ...binary, ...server, origin: `http://${server.address}` };
}

/** Like `serve`, but the page is always the binary's own. */
export async function startBinary(t, args, http) {
  const flags = ["--host", "127.0.0.1", "-p", "0", "--http", http];
  const child = spawn(BINARY, ["serve", ...args, ...flags], { stdio: ["ignore", "ignore", "pipe"] });
  const ended = once(child, "close");
  const stop = () => (child.kill(), ended);
  t.after(stop);
  let log = "";
  const [grpcAddress, address] = await new Promise((resolve, reject) => {
    createInterface(child.stderr).on("line", (line) => {
      log += `${line}\n`;
      const found = / address=(\S+) http=(\S+)/.exec(line);
      if (found) resolve(found.slice(1));
    });
    ended.then(() => reject(new Error(`the server ended:\n${log}`)), reject);
  });
  return { address, grpcAddress, stop };
}

async function startDiskProxy(t, binary, address) {
  const server = createServer((request, response) => {
    const { method, headers, url } = request;
    const forwarded = httpRequest(`http://${binary.address}${url}`, { method, headers }, async (answer) => {
      const file = await pageFile(url);
      if (!file) return pipeline(answer, response.writeHead(answer.statusCode, answer.headers), () => {});
      const policy = answer.resume().headers["content-security-policy"];
      if (policy && answer.statusCode === 200) response.setHeader("content-security-policy", policy);
      response.setHeader("content-type", file.mediaType).end(file.content);
    });
    request.pipe(forwarded).on("error", () => response.destroy());
  });
  const [host, port] = address.split(":");
  await once(server.listen(port, host), "listening");
  const stop = () => {
    server.close().closeAllConnections();
    return binary.stop();
  };
  t.after(stop);
  return { address: `${host}:${server.address().port}`, stop };
}

async function pageFile(url) {
  const path = new URL(url, "http://localhost").pathname.replace(/^\/catalogs\/[^/]+\//, "/");
  const name = path === "/" ? "index.html" : /^\/assets\/(.+)/.exec(path)?.[1];
  const content = name && (await readFile(join(REPOSITORY, "web", name)).catch(() => null));
  return content && { content, mediaType: MEDIA_TYPES[extname(name)] ?? "text/plain" };
}
