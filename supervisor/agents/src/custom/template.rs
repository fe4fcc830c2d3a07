//! Text in a reviewer's settings, with blanks such as `{oqx.home}` for what only a round knows.

const OPENING: &str = "{oqx.";
/// What a model's name may hold beside letters and digits. None means anything in JSON or TOML
/// strings, or in a quoted word of a shell.
const MODEL_MARKS: &str = "-._:/@+";

pub struct Template(Vec<Piece>);

enum Piece {
    Text(String),
    Blank(Blank),
}

/// What differs from round to round.
#[derive(Clone, Copy, Debug)]
pub enum Blank {
    Home,
    Tree,
    Url,
    Key,
}

/// What is known before any round.
#[derive(Clone, Copy)]
pub struct Known<'a> {
    pub model: Option<&'a str>,
    pub has_api: bool,
}

impl Template {
    pub fn new(text: &str, known: Known<'_>) -> Result<Self, String> {
        let mut parts = text.split(OPENING);
        let mut pieces = Vec::from_iter(parts.next().map(|text| Piece::Text(text.into())));
        for part in parts {
            let (name, rest) = part.split_once('}').unwrap_or_default();
            pieces.extend([known.piece(name)?, Piece::Text(rest.into())]);
        }
        Ok(Self(pieces))
    }

    pub(super) fn is_fixed(text: &str) -> bool {
        !text.contains(OPENING)
    }

    pub fn fill(&self, value_of: impl Fn(Blank) -> String) -> String {
        let text = |piece: &Piece| match piece {
            Piece::Text(text) => text.clone(),
            Piece::Blank(blank) => value_of(*blank),
        };
        self.0.iter().map(text).collect()
    }
}

impl Known<'_> {
    fn piece(self, name: &str) -> Result<Piece, String> {
        match name {
            "home" => Ok(Piece::Blank(Blank::Home)),
            "tree" => Ok(Piece::Blank(Blank::Tree)),
            "url" | "key" if !self.has_api => Err(format!("{{oqx.{name}}} needs an `api` table")),
            "url" => Ok(Piece::Blank(Blank::Url)),
            "key" => Ok(Piece::Blank(Blank::Key)),
            "model" => self.plain_model().map(|model| Piece::Text(model.into())),
            _ => Err("after `{oqx.` write `home}`, `tree}`, `model}`, `url}` or `key}`".into()),
        }
    }

    fn plain_model(&self) -> Result<&str, String> {
        let model = self.model.ok_or("it needs a model; name one with --model")?;
        let is_plain = model.starts_with(|first: char| first.is_ascii_alphanumeric())
            && model.chars().all(|it| it.is_ascii_alphanumeric() || MODEL_MARKS.contains(it));
        if !is_plain {
            return Err(format!(
                "{model:?} is no model's name: use letters, digits and {MODEL_MARKS}"
            ));
        }
        Ok(model)
    }
}
