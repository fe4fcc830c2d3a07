//! Secrets of no listed format, most of them under no telling name.

use oqx_snapshot::redact::Redactor;
use rand::SeedableRng;
use rand::rngs::StdRng;

use super::corpus::sample;

/// One pattern a line, in the notation of `corpus`.
const SHAPES: &str = include_str!("unlisted.txt");

const PLACES: [(&str, &str); 16] = [
    ("app.py", "client = Acme(\"§\", timeout=3)"),
    ("app.tsx", "const view = <Map region=\"eu\" access='§' />;"),
    ("App.java", "    // until Friday use § instead"),
    ("main.go", "var acme = map[string]string{\"eu\": `§`}"),
    ("lib.rs", "const ACME: &str = r#\"§\"#;"),
    ("seed.rb", "Acme.configure('§')"),
    ("deploy.sh", "./acme login '§' --quiet"),
    ("Dockerfile", "ENV ACME=\"§\""),
    ("values.yaml", "acme:\n  eu: §\n"),
    ("config.json", "{\"acme\": [\"§\"]}"),
    ("app.properties", "acme.api.key=§\n"),
    ("web.config", "<add name=\"acme\" to=\"§\"/>"),
    ("README.md", "Paste `§` into the form."),
    ("server.log", "12:00:01 GET /v2/items?limit=5&c=§ 200"),
    ("users.csv", "7,acme,§,active"),
    ("notes.txt", "acme secret: §\n"),
];

/// A secret is hidden if no eight of its characters in a row are left.
#[test]
fn nineteen_in_twenty_are_hidden() {
    let mut rng = StdRng::seed_from_u64(1);
    let (mut all, mut missed) = (0, Vec::new());
    for (path, place) in PLACES {
        for shape in SHAPES.lines().flat_map(|shape| [shape; 5]) {
            let (label, secret) = shape.split_once(' ').unwrap_or(("", shape));
            let secret = sample(secret, &mut rng);
            let text = place.replace('§', &format!("{label}{secret}"));
            let shown = Redactor::default().redact_file(path.as_bytes(), text.as_bytes()).bytes;
            let is_shown = |part| shown.windows(8).any(|seen| seen == part);
            all += 1;
            if secret.as_bytes().windows(8).any(is_shown) {
                missed.push(String::from_utf8_lossy(&shown).into_owned());
            }
        }
    }
    println!("{} of {all} hidden", all - missed.len());
    assert!(missed.len() * 20 <= all, "{missed:#?}");
}
