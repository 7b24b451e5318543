//! A Subscription that names a catalog, package, channel or `startingCSV` that is not there. That
//! fails the resolution of its whole namespace, even if the operator is installed.

use serde_json::{Value, json};

use crate::model::Catalog;
use crate::model::names::{Quoted, listed, nearest, suggestions};
use crate::plan::reported::Kind;
use crate::plan::resolve::Error;
use crate::plan::status::code::Code;
use crate::plan::status::kubectl::Kubectl;
use crate::plan::status::olm_v0::catalogs::{CatalogKey, VisibleCatalog};
use crate::plan::status::olm_v0::namespace::Namespace;
use crate::plan::status::olm_v0::olm_message::Missing;
use crate::plan::status::olm_v0::operator::Operator;
use crate::plan::status::olm_v0::remedies::channel::best_switch;
use crate::plan::status::olm_v0::trial::Trial;
use crate::plan::status::reason::{Reason, Remedy};
use crate::plan::words::joined;

pub fn reason<'a>(
    namespace: &Namespace<'a>,
    operator: &Operator<'a>,
) -> Result<Option<Reason>, Error> {
    let mut reason = match operator.missing {
        None => return Ok(None),
        Some(Missing::Catalog) => catalog(namespace, operator)?,
        Some(Missing::Package) => package(namespace, operator)?,
        Some(Missing::Channel) => channel(namespace, operator)?,
        Some(Missing::StartingCsv) => starting_csv(namespace, operator)?,
    };
    if operator.content.is_some() && operator.condition("ResolutionFailed").is_none() {
        reason.message +=
            ". OLM does not report this yet, so it may be using a different version of the catalog";
    }
    Ok(Some(
        reason.about([operator.object(), operator.catalog.object()]),
    ))
}

fn catalog<'a>(namespace: &Namespace<'a>, operator: &Operator<'a>) -> Result<Reason, Error> {
    let index = namespace.context.index;
    let key = operator.catalog;
    let named = format!(
        "Subscription {} uses {}",
        Quoted(operator.name),
        key.object()
    );
    let visible: Vec<String> = namespace
        .catalogs
        .iter()
        .map(|own| own.key.object().to_string())
        .collect();
    let in_sight = match visible[..] {
        [] => "No catalog is visible to it".to_owned(),
        _ => format!("It can see {}", joined(&visible, "and")),
    };
    let exists = index.catalog_source(key.namespace, key.name).is_some();
    let is_hidden_by_group =
        index.global_namespace == Some(key.namespace) && !namespace.sees(key.namespace);

    let (code, problem) = if is_hidden_by_group {
        let problem = "but the namespace's OperatorGroup excludes the global catalogs";
        (Code::CatalogNotVisible, problem)
    } else if exists {
        let problem = "but a namespace can see only its own catalogs and those in the global \
            catalog namespace";
        (Code::CatalogNotVisible, problem)
    } else {
        (
            Code::CatalogNotFound,
            "but no such catalog is visible from the namespace",
        )
    };
    let mut remedy = None;
    if exists {
        remedy = copy_of_catalog(namespace, operator)?;
    }
    if remedy.is_none() {
        remedy = other_catalog(namespace, operator)?;
    }
    let remedy = remedy.unwrap_or_else(|| {
        Remedy::new(format!(
            "Create the CatalogSource in namespace {}, or find one that has the package, and set \
             the Subscription's `source` and `sourceNamespace` to it.",
            Quoted(namespace.name)
        ))
    });
    Ok(Reason::new(code, format!("{named}, {problem}. {in_sight}")).with_remedy(remedy))
}

/// Tries a CatalogSource of the same name and content in the operator's own namespace.
fn copy_of_catalog<'a>(
    namespace: &Namespace<'a>,
    operator: &Operator<'a>,
) -> Result<Option<Remedy>, Error> {
    let copy = CatalogKey {
        namespace: namespace.name,
        ..operator.catalog
    };
    let content = namespace.context.contents.of(operator.catalog, false);
    let Some(content) = content.filter(|_| namespace.catalog(copy).is_none()) else {
        return Ok(None);
    };
    let Some(package) = content.view(&operator.subscription.package)? else {
        return Ok(None);
    };
    let mut trial = Trial::of(namespace, operator, &package);
    trial.add_catalog(VisibleCatalog {
        key: copy,
        source: None,
        content: Some(content),
    });
    let advice = format!(
        "Create a copy of the CatalogSource in namespace {}, and then point the Subscription at it.",
        Quoted(namespace.name)
    );
    Ok(trial
        .steps_to_head()?
        .map(|_| patch(operator, advice, source_fields(copy))))
}

/// Tries the catalogs in sight, first the one that is named most like the Subscription's.
fn other_catalog<'a>(
    namespace: &Namespace<'a>,
    operator: &Operator<'a>,
) -> Result<Option<Remedy>, Error> {
    let mut others: Vec<&VisibleCatalog<'_>> = namespace.catalogs.iter().collect();
    others.retain(|other| other.key != operator.catalog);
    let meant = nearest(
        operator.catalog.name,
        others.iter().map(|other| other.key.name),
    );
    let meant = meant.filter(|_| operator.missing == Some(Missing::Catalog));
    others.sort_by_key(|other| Some(other.key.name) != meant);

    for other in others {
        let object = other.key.object();
        let is_meant = Some(other.key.name) == meant;
        let Some(content) = other.content else {
            if is_meant {
                let advice =
                    format!("You may mean {object}. It was not read, so this fix was not tested.");
                return Ok(Some(patch(operator, advice, source_fields(other.key))));
            }
            continue;
        };
        let Some(package) = content.view(&operator.subscription.package)? else {
            continue;
        };
        // A stand-in says nothing of which catalog has what.
        if content.is_stand_in && !is_meant {
            continue;
        }
        let mut trial = Trial::of(namespace, operator, &package);
        trial.use_catalog(other.key);
        if trial.steps_to_head()?.is_some() {
            let mut advice =
                format!("{object} has the package, and the Subscription resolves with it.");
            if !is_meant {
                advice += " Check first that you trust its publisher.";
            }
            return Ok(Some(patch(operator, advice, source_fields(other.key))));
        }
    }
    Ok(None)
}

fn source_fields(catalog: CatalogKey<'_>) -> Value {
    json!({"source": catalog.name, "sourceNamespace": catalog.namespace})
}

fn patch(operator: &Operator<'_>, advice: String, spec: Value) -> Remedy {
    Remedy::new(advice).run(Kubectl::patch(&operator.object(), &json!({"spec": spec})))
}

fn package<'a>(namespace: &Namespace<'a>, operator: &Operator<'a>) -> Result<Reason, Error> {
    let package = Quoted(&operator.subscription.package);
    let message = format!("{} has no package {package}", operator.catalog.object());
    let mut remedy = other_catalog(namespace, operator)?;
    if remedy.is_none() && operator.csv.is_none() {
        remedy = similar_package(namespace, operator)?;
    }
    let remedy = remedy.unwrap_or_else(|| {
        let subscription = operator.object();
        Remedy::new(format!(
            "Add the package to the catalog, or add a catalog that has it. Or delete \
             {subscription}: what is installed stays, but gets no upgrades."
        ))
    });
    Ok(Reason::new(Code::PackageNotFound, message).with_remedy(remedy))
}

fn similar_package<'a>(
    namespace: &Namespace<'a>,
    operator: &Operator<'a>,
) -> Result<Option<Remedy>, Error> {
    let Some(content) = operator.content else {
        return Ok(None);
    };
    let known = content.package_names()?;
    for name in suggestions(
        &operator.subscription.package,
        known.iter().map(String::as_str),
    ) {
        let Some(package) = content.view(name)? else {
            continue;
        };
        let mut trial = Trial::of(namespace, operator, &package);
        trial.subscription.package = name.to_owned();
        if trial.steps_to_head()?.is_some() {
            let advice = format!(
                "If you meant package {}, the Subscription resolves with that name.",
                Quoted(name)
            );
            return Ok(Some(patch(operator, advice, json!({"name": name}))));
        }
    }
    Ok(None)
}

fn channel<'a>(namespace: &Namespace<'a>, operator: &Operator<'a>) -> Result<Reason, Error> {
    let subscription = operator.subscription;
    let mut message = format!(
        "package {} of {} has no channel {}",
        Quoted(&subscription.package),
        operator.catalog.object(),
        Quoted(subscription.channel.as_deref().unwrap_or_default())
    );
    let Some(package) = &operator.package else {
        let remedy =
            Remedy::new("Switch to an existing channel that upgrades the installed version.");
        return Ok(Reason::new(Code::ChannelNotFound, message).with_remedy(remedy));
    };
    let channels = package
        .channels
        .iter()
        .filter(|own| !own.entries.is_empty());
    message += &format!("; it has {}", listed(channels.map(|own| own.name.as_str())));
    let remedy = match best_switch(namespace, operator, |_| true)? {
        Some(switch) => switch.remedy(operator),
        None => Remedy::new(
            "Switching channels alone does not lead to a channel head that can run. Restore the \
             channel in the catalog, or try `opshelf path --switch-channels`.",
        ),
    };
    Ok(Reason::new(Code::ChannelNotFound, message).with_remedy(remedy))
}

fn starting_csv<'a>(namespace: &Namespace<'a>, operator: &Operator<'a>) -> Result<Reason, Error> {
    let csv = operator
        .subscription
        .starting_csv
        .as_deref()
        .unwrap_or_default();
    let message = format!(
        "its `startingCSV` {} is not in any channel that it follows in {}",
        Quoted(csv),
        operator.catalog.object()
    );
    let mut remedy =
        Remedy::new("Set `startingCSV` to the name of a bundle in the channel, or remove it.");
    if let Some(package) = &operator.package {
        let mut trial = Trial::of(namespace, operator, package);
        trial.subscription.starting_csv = None;
        if let Some(step) = trial.first_step()? {
            let advice = format!(
                "Without a `startingCSV`, OLM installs {}.",
                Quoted(&step.next.bundle)
            );
            remedy = patch(operator, advice, json!({"startingCSV": null}));
        }
    }
    let object = namespace.object(Kind::ClusterServiceVersion, csv);
    Ok(Reason::new(Code::StartingCsvNotFound, message)
        .about([object])
        .with_remedy(remedy))
}
