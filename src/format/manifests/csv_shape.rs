//! The types into which OLM decodes a ClusterServiceVersion. A field that is left out here, such as
//! a quantity or a port that may be a name, passes with any value.

use crate::format::records::{CRD_DESCRIPTIONS, CSV_METADATA, RELATED_IMAGES};
use crate::format::shape::Shape::{self, Bool, Integer, List, Record, Text, TextMap};
use crate::format::shape::{Field, optional};

/// The `spec` is checked against each of these. The second has the fields that are also in an
/// `olm.csv.metadata` under the same name.
pub(super) const SPEC_PARTS: [Shape; 2] = [Record(SPEC), Record(CSV_METADATA)];

pub(super) const METADATA: Shape = Record(&[
    optional("name", Text),
    optional("namespace", Text),
    optional("labels", TextMap),
    optional("annotations", TextMap),
]);

const TEXTS: Shape = List(&Text);
const INT32: Shape = Integer(32);
const INT64: Shape = Integer(64);
const NAMED: Shape = Record(&[optional("name", Text)]);

const SPEC: &[Field] = &[
    optional("install", INSTALL),
    optional("version", Text),
    optional("replaces", Text),
    optional("skips", TEXTS),
    optional("customresourcedefinitions", CRD_DESCRIPTIONS),
    optional("webhookdefinitions", List(&WEBHOOK)),
    optional("selector", SELECTOR),
    optional("cleanup", Record(&[optional("enabled", Bool)])),
    optional("relatedImages", RELATED_IMAGES),
    optional("icon", List(&ICON)),
];

const ICON: Shape = Record(&[optional("base64data", Text), optional("mediatype", Text)]);

const INSTALL: Shape = Record(&[
    optional("strategy", Text),
    optional(
        "spec",
        Record(&[
            optional("deployments", List(&DEPLOYMENT)),
            optional("permissions", List(&PERMISSION)),
            optional("clusterPermissions", List(&PERMISSION)),
        ]),
    ),
]);

const PERMISSION: Shape = Record(&[
    optional("serviceAccountName", Text),
    optional("rules", List(&POLICY_RULE)),
]);

const POLICY_RULE: Shape = Record(&[
    optional("verbs", TEXTS),
    optional("apiGroups", TEXTS),
    optional("resources", TEXTS),
    optional("resourceNames", TEXTS),
    optional("nonResourceURLs", TEXTS),
]);

const DEPLOYMENT: Shape = Record(&[
    optional("name", Text),
    optional("label", TextMap),
    optional(
        "spec",
        Record(&[
            optional("replicas", INT32),
            optional("minReadySeconds", INT32),
            optional("revisionHistoryLimit", INT32),
            optional("progressDeadlineSeconds", INT32),
            optional("selector", SELECTOR),
            optional("strategy", Record(&[optional("type", Text)])),
            optional(
                "template",
                Record(&[optional("metadata", METADATA), optional("spec", POD)]),
            ),
        ]),
    ),
]);

const SELECTOR: Shape = Record(&[
    optional("matchLabels", TextMap),
    optional(
        "matchExpressions",
        List(&Record(&[
            optional("key", Text),
            optional("operator", Text),
            optional("values", TEXTS),
        ])),
    ),
]);

const POD: Shape = Record(&[
    optional("containers", List(&CONTAINER)),
    optional("initContainers", List(&CONTAINER)),
    optional("serviceAccountName", Text),
    optional("automountServiceAccountToken", Bool),
    optional("hostNetwork", Bool),
    optional("nodeSelector", TextMap),
    optional("priorityClassName", Text),
    optional("terminationGracePeriodSeconds", INT64),
    optional("imagePullSecrets", List(&NAMED)),
    optional("volumes", List(&NAMED)),
    optional("tolerations", List(&TOLERATION)),
    optional(
        "securityContext",
        Record(&[
            optional("runAsUser", INT64),
            optional("runAsGroup", INT64),
            optional("runAsNonRoot", Bool),
            optional("fsGroup", INT64),
        ]),
    ),
]);

const TOLERATION: Shape = Record(&[
    optional("key", Text),
    optional("operator", Text),
    optional("value", Text),
    optional("effect", Text),
    optional("tolerationSeconds", INT64),
]);

const CONTAINER: Shape = Record(&[
    optional("name", Text),
    optional("image", Text),
    optional("imagePullPolicy", Text),
    optional("command", TEXTS),
    optional("args", TEXTS),
    optional(
        "env",
        List(&Record(&[optional("name", Text), optional("value", Text)])),
    ),
    optional("ports", List(&PORT)),
    optional("volumeMounts", List(&VOLUME_MOUNT)),
    optional("livenessProbe", PROBE),
    optional("readinessProbe", PROBE),
    optional("startupProbe", PROBE),
    optional(
        "securityContext",
        Record(&[
            optional("runAsUser", INT64),
            optional("runAsGroup", INT64),
            optional("runAsNonRoot", Bool),
            optional("privileged", Bool),
            optional("allowPrivilegeEscalation", Bool),
            optional("readOnlyRootFilesystem", Bool),
        ]),
    ),
]);

const PORT: Shape = Record(&[
    optional("name", Text),
    optional("protocol", Text),
    optional("containerPort", INT32),
    optional("hostPort", INT32),
]);

const VOLUME_MOUNT: Shape = Record(&[
    optional("name", Text),
    optional("mountPath", Text),
    optional("subPath", Text),
    optional("readOnly", Bool),
]);

const PROBE: Shape = Record(&[
    optional("exec", Record(&[optional("command", TEXTS)])),
    optional("initialDelaySeconds", INT32),
    optional("timeoutSeconds", INT32),
    optional("periodSeconds", INT32),
    optional("successThreshold", INT32),
    optional("failureThreshold", INT32),
]);

const WEBHOOK: Shape = Record(&[
    optional("generateName", Text),
    optional("type", Text),
    optional("deploymentName", Text),
    optional("containerPort", INT32),
    optional("timeoutSeconds", INT32),
    optional("failurePolicy", Text),
    optional("sideEffects", Text),
    optional("webhookPath", Text),
    optional("objectSelector", SELECTOR),
    optional("admissionReviewVersions", TEXTS),
    optional("conversionCRDs", TEXTS),
    optional(
        "rules",
        List(&Record(&[
            optional("operations", TEXTS),
            optional("apiGroups", TEXTS),
            optional("apiVersions", TEXTS),
            optional("resources", TEXTS),
        ])),
    ),
]);
