//! The value of `--image-template`, and of `add --image`.

use super::Reference;

/// Gives a bundle folder the reference of its image, as in `example.com/{{.Package}}-bundle:v{{.Version}}`.
#[derive(Clone, Debug)]
pub struct Template(String);

impl Template {
    pub fn fill(&self, package: &str, name: &str, version: &str) -> String {
        self.try_fill(package, name, version)
            .expect("it was tried when it was parsed")
    }

    fn try_fill(&self, package: &str, name: &str, version: &str) -> Option<String> {
        let mut parts = self.0.split("{{");
        let mut image = parts.next()?.to_owned();
        for part in parts {
            let (field, rest) = part.split_once("}}")?;
            let fields = [
                (".Package", package),
                (".Name", name),
                (".Version", version),
            ];
            image.extend([
                fields.iter().find(|(known, _)| *known == field.trim())?.1,
                rest,
            ]);
        }
        Some(image)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl std::str::FromStr for Template {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let template = Self(text.to_owned());
        let sample = template.try_fill("package", "package.v1.0.0", "1.0.0");
        let sample =
            sample.ok_or("its fields are `{{.Package}}`, `{{.Name}}` and `{{.Version}}`")?;
        Reference::parse(&sample)
            .map_err(|error| format!("it gives no image reference: {error}"))?;
        Ok(template)
    }
}
