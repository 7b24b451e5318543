//! Describes each route of the JSON API and its parameters. Requests are checked against these
//! tables, and `web/openapi.json` is generated from them.

#![cfg_attr(
    not(test),
    expect(dead_code, reason = "only the generator reads the descriptions")
)]

pub struct Route {
    /// This is the path under `/api/v1`.
    pub path: &'static str,
    pub summary: &'static str,
    pub description: Option<&'static str>,
    pub parameters: &'static [Parameter],
}

/// A parameter of the query string.
pub struct Parameter {
    pub name: &'static str,
    pub arity: Arity,
    pub description: &'static str,
}

/// Says how many values a parameter takes. Each variant has its getter in `Parameters`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arity {
    Optional,
    Required,
    /// The value is `true` or `false`, and is `false` if it is absent.
    Flag,
    ZeroOrMore,
    OneOrMore,
}

const PACKAGE_NAME: Parameter = Parameter {
    name: "package",
    arity: Arity::Required,
    description: "A package's name.",
};

const KUBE_VERSION: Parameter = Parameter {
    name: "kubeVersion",
    arity: Arity::Optional,
    description: "The cluster's version of Kubernetes, to check each bundle's `minKubeVersion` \
        and APIs against.",
};

const OPENSHIFT_VERSION: Parameter = Parameter {
    name: "openshiftVersion",
    arity: Arity::Optional,
    description: "The cluster's version of OpenShift, for `olm.maxOpenShiftVersion`. It implies \
        kubeVersion.",
};

pub const CATALOGS: Route = Route {
    path: "/catalogs",
    summary: "The server's catalogs, and whether each is ready",
    description: Some(
        "Each has these routes under /catalogs/NAME/api/v1. A server of many catalogs has no \
            other route at its root.",
    ),
    parameters: &[],
};

pub const STATUS: Route = Route {
    path: "/status",
    summary: "The catalog in service, and how the last reload went",
    description: None,
    parameters: &[],
};

pub const FINDINGS: Route = Route {
    path: "/findings",
    summary: "Errors and warnings, as `opshelf validate` gives them",
    description: Some(
        "Those of the refused change if the last reload found the sources invalid, or \
            else those of the catalog in service. The sources are not read for this.",
    ),
    parameters: &[],
};

pub const SEARCH: Route = Route {
    path: "/search",
    summary: "Packages, as `opshelf search` gives them",
    description: None,
    parameters: &[
        Parameter {
            name: "words",
            arity: Arity::Optional,
            description: "Words to look for. Packages that have more of them come first. One \
                that starts with `api:` names an API. With no words and no API, every package is \
                listed.",
        },
        Parameter {
            name: "api",
            arity: Arity::Optional,
            description: "An API that some bundle must provide: KIND, GROUP, GROUP/KIND, \
                GROUP/VERSION/KIND or the name of a CRD.",
        },
    ],
};

pub const PACKAGE: Route = Route {
    path: "/package",
    summary: "A package's channels and bundles, as `opshelf list` gives them",
    description: None,
    parameters: &[PACKAGE_NAME],
};

pub const BUNDLE: Route = Route {
    path: "/bundle",
    summary: "A bundle's images, APIs, requirements and limits, and whether it can run",
    description: None,
    parameters: &[
        PACKAGE_NAME,
        Parameter {
            name: "bundle",
            arity: Arity::Required,
            description: "A bundle's name.",
        },
        KUBE_VERSION,
        OPENSHIFT_VERSION,
    ],
};

pub const ICON: Route = Route {
    path: "/icon",
    summary: "A package's icon: PNG, JPEG, GIF, WebP, ICO or SVG",
    description: None,
    parameters: &[PACKAGE_NAME],
};

pub const GRAPH: Route = Route {
    path: "/graph",
    summary: "A channel's whole upgrade graph",
    description: None,
    parameters: &[
        PACKAGE_NAME,
        Parameter {
            name: "channel",
            arity: Arity::Optional,
            description: "By default, the package's default channel.",
        },
    ],
};

pub const PATH: Route = Route {
    path: "/path",
    summary: "The upgrades that OLM would make, as `opshelf path` gives them",
    description: Some("Being stuck is an answer, with status 200."),
    parameters: &[
        PACKAGE_NAME,
        Parameter {
            name: "from",
            arity: Arity::Required,
            description: "The installed version or bundle, which need not be in the catalog.",
        },
        Parameter {
            name: "channel",
            arity: Arity::ZeroOrMore,
            description: "OLM v0 follows each in turn, and by default the default channel. \
                OLM v1 chooses from all, and by default from any.",
        },
        Parameter {
            name: "switchChannels",
            arity: Arity::Flag,
            description: "Whether the way may lead through other channels.",
        },
        Parameter {
            name: "olmV1",
            arity: Arity::Flag,
            description: "Whether to use OLM v1's rules.",
        },
        Parameter {
            name: "versionRange",
            arity: Arity::Optional,
            description: "With olmV1, a ClusterExtension's version range.",
        },
        Parameter {
            name: "skipCrds",
            arity: Arity::Flag,
            description: "Whether to leave out the CRD checks, which read the manifests of \
                each step.",
        },
        KUBE_VERSION,
        OPENSHIFT_VERSION,
    ],
};

pub const RESOLVE: Route = Route {
    path: "/resolve",
    summary: "What OLM would install in an empty namespace, as `opshelf resolve` gives it",
    description: Some(
        "Being unsatisfiable is an answer, with status 200. So is an unknown package, as in OLM.",
    ),
    parameters: &[
        Parameter {
            name: "subscribe",
            arity: Arity::OneOrMore,
            description: "PACKAGE[/CHANNEL][@BUNDLE], once for each subscription.",
        },
        KUBE_VERSION,
        OPENSHIFT_VERSION,
    ],
};

pub const CLUSTER: Route = Route {
    path: "/cluster",
    summary: "The state of a cluster's operators, as `opshelf status --state` gives it",
    description: Some(
        "The body is what `kubectl get` has printed, as YAML or JSON, of at most 8 MiB. The \
            server keeps none of it. A blocked operator is an answer, with status 200.",
    ),
    parameters: &[
        Parameter {
            name: "catalog",
            arity: Arity::Optional,
            description: "The CatalogSource or ClusterCatalog that this server is, as \
                [NAMESPACE/]NAME. By default it stands for every one, and a note says so.",
        },
        Parameter {
            name: "namespace",
            arity: Arity::Optional,
            description: "The namespace to report on. By default, all.",
        },
        Parameter {
            name: "globalNamespace",
            arity: Arity::Optional,
            description: "The namespace whose catalogs all others see. By default, the one that \
                the objects show.",
        },
        Parameter {
            name: "olmV1",
            arity: Arity::Flag,
            description: "Whether to tell if each Subscription could move to OLM v1.",
        },
        KUBE_VERSION,
        OPENSHIFT_VERSION,
    ],
};
