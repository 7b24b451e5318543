// The answers of the JSON API, which `web/openapi.json` explains.
// Do not edit: `UPDATE_GENERATED=1 cargo test --lib generated` writes this file.

export type About = {
  defaultChannel: string;
  deprecation: string | null;
  displayName: string;
  hasIcon: boolean;
  head: string | null;
  keywords: Array<string>;
  name: string;
  provider: string;
  summary: string;
  version: string | null;
};

export type Error = {
  error: string;
};

export type Findings = {
  errors: number;
  findings: Array<{
    code: string;
    column: number | null;
    excerpt: string | null;
    file: string;
    hint: string;
    line: number | null;
    message: string;
    severity: "error" | "warning";
  }>;
  leftOut?: Array<string>;
  note?: string;
  passed: boolean;
  warnings: number;
};

export type Graph = {
  channel: string;
  edges: Array<{
    from: string;
    taken: boolean;
    to: string;
    via: Via;
  }>;
  head?: string;
  isDefault: boolean;
  nodes: Array<{
    bundle: string;
    deprecated: boolean;
    next?: string;
    onChain: boolean;
    reachesHead: boolean;
    version: string;
  }>;
  package: string;
  problem?: string;
};

export type Hit = {
  apis: Array<{
    atHead: boolean;
    group: string;
    kind: string;
    version: string;
  }>;
  bundles: number;
  channels: Array<string>;
  defaultChannel: string;
  deprecation: string | null;
  displayName: string;
  hasIcon: boolean;
  head: string | null;
  keywords: Array<string>;
  name: string;
  provider: string;
  summary: string;
  version: string | null;
};

export type Package = {
  bundles: Array<{
    channels: Array<string>;
    deprecation: string | null;
    image: string;
    name: string;
    version: string | null;
  }>;
  channels: Array<{
    deprecation: string | null;
    entries: Array<{
      bundle: string;
      deprecation: string | null;
      isHead: boolean;
      replaces: string | null;
      skipRange: string | null;
      skips: Array<string>;
      version: string | null;
    }>;
    heads: Array<string>;
    isDefault: boolean;
    name: string;
  }>;
  defaultChannel: string;
  deprecation: string | null;
  description: string;
  displayName: string;
  hasIcon: boolean;
  head: string | null;
  keywords: Array<string>;
  name: string;
  provider: string;
  summary: string;
  version: string | null;
};

export type Path = {
  cause?: string;
  channel: string;
  concerns: Array<{
    blocking: boolean;
    bundle?: string;
    code: string;
    message: string;
  }>;
  from: {
    bundle: string;
    version: string;
  };
  head?: string;
  hints: Array<string>;
  outcome: "atHead" | "reachesHead" | "stuck";
  package: string;
  reachesHead: boolean;
  steps: Array<{
    bundle: string;
    channel: string;
    crds: Safety;
    notes: Array<string>;
    version: string;
    via: "replaces" | "skips" | "skipRange" | "sameVersion";
  }>;
  uncertain: Array<string>;
};

export type Resolution = {
  concerns: Array<{
    blocking: boolean;
    bundle?: string;
    code: string;
    message: string;
  }>;
  dependsOnOrder: boolean;
  failure?: {
    causes: Array<string>;
    hints: Array<string>;
    olmMessage: string;
    reason: "ConstraintsNotSatisfiable" | "ErrorPreventedResolution";
  };
  heldBack: Array<{
    bundle: string;
    causes: Array<string>;
    channel: string;
    head: string;
    package: string;
  }>;
  install: Array<{
    bundle: string;
    catalog: string;
    channel: string;
    crds: Safety;
    newSubscription?: string;
    notes: Array<string>;
    package: string;
    reason: string;
    replaces?: string;
    version: string;
  }>;
  laterRounds: Array<Resolution>;
  needsApproval: boolean;
  notes: Array<string>;
  satisfiable: boolean;
  stuck: Array<string>;
  uncertain: Array<string>;
};

export type Safety = {
  findings: Array<{
    check: string;
    crd: string;
    message: string;
    verdict: Verdict;
  }>;
  verdict: Verdict;
};

export type Search = {
  packages: Array<Hit>;
};

export type Status = {
  bundles: number;
  digest: string;
  fallback?: boolean;
  images?: Array<{
    digest: string;
    source: string;
    verified: boolean;
  }>;
  loadedAt: number;
  name: string;
  packages: number;
  reloadError: string | null;
  warnings: number;
};

export type Verdict = "safe" | "blocked" | "unknown" | "risky";

export type Via = "replaces" | "skips" | "skipRange";
