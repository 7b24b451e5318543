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

export type Bundle = {
  channels: Array<string>;
  concerns: Array<Concern>;
  hasCsv: boolean;
  hasDeprecatedProperty: boolean;
  image: string | null;
  installModes: Array<string> | null;
  maxOpenshiftVersion: string | null;
  maxOpenshiftVersionProblem?: string;
  minKubeVersion: string | null;
  name: string;
  olmV1: {
    bundle?: string;
    concerns: Array<Concern>;
    uncertain: Array<string>;
    verdict: "refused" | "supported" | "unknown";
  };
  package: string;
  provides: Array<{
    group: string;
    kind: string;
    version: string;
  }>;
  relatedImages: Array<{
    image: string;
    name: string;
  }>;
  requires: Array<{
    api?: {
      group: string;
      kind: string;
      version: string;
    };
    malformed: boolean;
    package?: string;
    text: string;
  }>;
  uncertain: Array<string>;
  version: string;
};

export type Catalogs = {
  catalogs: Array<{
    error?: string;
    name: string;
    packages?: number;
    ready: boolean;
  }>;
  listError?: string;
};

export type Cluster = {
  catalogs: Array<string>;
  notes: Array<string>;
  operators: Array<{
    channel: string | null;
    condition: "current" | "behind" | "blocked";
    installed: string | null;
    installedVersion: string | null;
    kind: "Subscription" | "ClusterServiceVersion" | "CatalogSource" | "OperatorGroup" | "InstallPlan" | "OperatorCondition" | "Job" | "Deployment" | "CustomResourceDefinition" | "ClusterExtension" | "ClusterCatalog" | "ClusterVersion";
    latest: string | null;
    latestVersion: string | null;
    name: string;
    namespace: string | null;
    next: Array<{
      bundle: string;
      catalog: string;
      version: string;
    }>;
    olmV1?: {
      bundle: string | null;
      reasons: Array<Reason>;
      verdict: "refused" | "supported" | "unknown";
    };
    package: string | null;
    reasons: Array<Reason>;
    uncertain: boolean;
    versionRange?: string;
  }>;
};

export type Concern = {
  blocking: boolean;
  bundle?: string;
  code: string;
  message: string;
};

export type Error = {
  error: string;
  suggestions?: Array<{
    parameter: string;
    value: string;
  }>;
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
    bundle: string;
    bundleVersion: string;
    channel: string | null;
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
  missingWords?: Array<string>;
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
  concerns: Array<Concern>;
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

export type Reason = {
  code: string;
  commands: Array<string>;
  deletes: boolean;
  effect: "notice" | "uncertain" | "behind" | "blocked";
  message: string;
  objects: Array<string>;
  remedy: string | null;
  summary: string;
};

export type Resolution = {
  concerns: Array<Concern>;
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
  suggestion?: {
    packages: Array<Hit>;
    query: string;
  };
};

export type Status = {
  bundles: number;
  digest: string;
  fallback?: boolean;
  findingsRevision: string;
  images?: Array<{
    digest: string;
    source: string;
    verified: boolean;
  }>;
  leftOut?: Array<string>;
  loadedAt: number;
  name: string;
  packages: number;
  reloadError: string | null;
  warnings: number;
};

export type Verdict = "safe" | "blocked" | "unknown" | "risky";

export type Via = "replaces" | "skips" | "skipRange";
