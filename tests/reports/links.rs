//! The manual's links lead somewhere.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{Run, World};

fn pages() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let docs = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let docs = docs.filter(|path| path.extension() == Some("md".as_ref()));
    docs.chain([root.join("README.md")]).collect()
}

/// The page as GitHub's parser reads it, so that nothing in a code block counts.
fn html(world: &World, page: &Path) -> String {
    world.command("cmark-gfm").args(["--extension", "table"]).arg(page).run().exits(0).stdout
}

fn links(html: &str) -> impl Iterator<Item = &str> {
    html.split("<a href=\"").skip(1).map(|rest| rest.split_once('"').unwrap().0)
}

/// GitHub's name for each heading.
fn anchors(html: &str) -> Vec<String> {
    let anchor = |heading: &str| {
        let text = heading.split('<').skip(1).map(|tag| tag.split_once('>').unwrap().1);
        let text = text.collect::<String>().to_lowercase().replace(' ', "-");
        text.chars().filter(|one| one.is_alphanumeric() || "-_".contains(*one)).collect()
    };
    html.lines().filter(|line| line.starts_with("<h")).map(anchor).collect()
}

fn resolves(world: &World, page: &Path, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() { page.to_owned() } else { page.with_file_name(file) };
    target.exists()
        && (anchor.is_empty() || anchors(&html(world, &target)).contains(&anchor.into()))
}

#[test]
fn every_relative_link_and_anchor_resolves() {
    let world = World::new().with_tools(&["cmark-gfm"]);
    let mut broken = Vec::new();
    for page in pages() {
        for link in links(&html(&world, &page)).filter(|link| !link.contains("://")) {
            if !resolves(&world, &page, link) {
                broken.push(format!("{:?}: {link}", page.file_name().unwrap()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");

    let readme = pages().pop().unwrap();
    assert!(resolves(&world, &readme, "docs/commands.md#scopes"));
    assert!(!resolves(&world, &readme, "docs/commands.md#absent"));
    assert!(!resolves(&world, &readme, "docs/absent.md"));
}

#[test]
fn the_readme_lists_every_page() {
    let world = World::new().with_tools(&["cmark-gfm"]);
    let mut pages = pages();
    let readme = html(&world, &pages.pop().unwrap());
    for page in pages {
        let link = format!("docs/{}", page.file_name().unwrap().display());
        assert!(links(&readme).any(|one| one == link), "{link}");
    }
}
