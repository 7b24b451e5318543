//! The value of `--image-template`, and of `add --image`.

use super::reference::{self, Reference};

/// Gives a bundle folder the reference of its image, as in
/// `example.com/{{.Package}}-bundle:v{{.Version}}`.
#[derive(Clone, Debug)]
pub struct Template(String);

/// Why a text is no image template.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("its fields are `{{{{.Package}}}}`, `{{{{.Name}}}}` and `{{{{.Version}}}}`")]
    UnknownField,
    #[error("it gives no image reference: {0}")]
    InvalidReference(reference::Error),
}

impl Template {
    pub fn fill(&self, package: &str, name: &str, version: &str) -> String {
        self.try_fill(package, name, version)
            .expect("the fields were checked when it was parsed")
    }

    fn try_fill(&self, package: &str, name: &str, version: &str) -> Result<String, Error> {
        let mut parts = self.0.split("{{");
        let mut image = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let (field, rest) = part.split_once("}}").ok_or(Error::UnknownField)?;
            image.push_str(match field.trim() {
                ".Package" => package,
                ".Name" => name,
                ".Version" => version,
                _ => return Err(Error::UnknownField),
            });
            image.push_str(rest);
        }
        Ok(image)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl std::str::FromStr for Template {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let template = Self(text.to_owned());
        let sample = template.try_fill("package", "package.v1.0.0", "1.0.0")?;
        Reference::parse(&sample).map_err(Error::InvalidReference)?;
        Ok(template)
    }
}
