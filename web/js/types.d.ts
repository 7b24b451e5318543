// What the page reads of the JSON API. `web/openapi.json` describes all of it.

export type Via = "replaces" | "skips" | "skipRange";

export interface Named {
  name: string;
  displayName: string;
  summary: string;
  provider: string;
  hasIcon: boolean;
  defaultChannel: string;
  version: string | null;
  deprecation: string | null;
}

export interface Hit extends Named {
  channels: string[];
  bundles: number;
  apis: { group: string; version: string; kind: string }[];
}

export interface Entry {
  bundle: string;
  version: string | null;
  replaces: string | null;
  skips: string[];
  skipRange: string | null;
  deprecation: string | null;
}

export interface Channel {
  name: string;
  isDefault: boolean;
  heads: string[];
  deprecation: string | null;
  entries: Entry[];
}

export interface Listing extends Named {
  description: string;
  channels: Channel[];
  bundles: { name: string; version: string | null; deprecation: string | null }[];
}

export interface ChannelGraph {
  channel: string;
  problem?: string;
  nodes: { bundle: string; version: string; reachesHead: boolean; deprecated: boolean }[];
  edges: { from: string; to: string; via: Via; taken: boolean }[];
}

export interface Safety {
  verdict: "safe" | "unknown" | "risky" | "blocked";
  findings: { crd: string; message: string }[];
}

export interface Step {
  bundle: string;
  version: string;
  via: Via;
  crds: Safety;
  notes: string[];
}

export interface UpgradePath {
  channel: string;
  from: { bundle: string; version: string };
  outcome: "atHead" | "reachesHead" | "stuck";
  steps: Step[];
  cause?: string;
  hints: string[];
}

export interface Resolution {
  satisfiable: boolean;
  install: { bundle: string; version: string; package: string; channel: string; reason: string; notes: string[] }[];
  heldBack: { package: string; channel: string; bundle: string; head: string; causes: string[] }[];
  notes: string[];
  failure?: { causes: string[]; hints: string[]; olmMessage: string };
}

export interface Finding {
  severity: "error" | "warning";
  code: string;
  file: string;
  line: number | null;
  excerpt: string | null;
  message: string;
  hint: string;
}

export interface Status {
  name: string;
  digest: string;
  loadedAt: number;
  packages: number;
  bundles: number;
  warnings: number;
  reloadError: string | null;
}

/** One screen of the page. */
export interface View {
  element: HTMLElement;
  /** Called when it opens, and again when its link or the catalog changes. `signal` says that a later call has come. */
  update(query: URLSearchParams, signal: AbortSignal): Promise<void>;
}
