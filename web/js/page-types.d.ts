// The page's own types, and its names for parts of the answers in `types.d.ts`.

import type { Catalogs, Findings, Package, Path, Status } from "./types.js";

export type Channel = Package["channels"][number];
export type Entry = Channel["entries"][number];
export type Finding = Findings["findings"][number];
export type Step = Path["steps"][number];

export type CatalogEntry = Catalogs["catalogs"][number];

/** `no-catalog` is the root of a server of many catalogs, or the page of one that it no longer has. */
export type ServerState = Catalogs & (
  | { kind: "serving"; status: Status }
  | { kind: "loading" | "offline" | "no-catalog" }
);

/** One screen of the page. */
export interface View {
  element: HTMLElement;
  /** Called when it opens, and again when its link or the catalog changes. `signal` says that a later call has come. */
  update(query: URLSearchParams, signal: AbortSignal): Promise<void>;
}
