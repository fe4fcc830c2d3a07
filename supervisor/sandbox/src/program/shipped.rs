//! Whether settings that a tool cannot do without are still the ones that it ships.

use std::fs::File;
use std::io::Read;
use std::path::Path;

/// Several times the largest that is shipped.
const LARGEST: u64 = 64 << 10;

/// Every value in Maven's settings: its examples, and a mirror that blocks plain HTTP.
#[rustfmt::skip]
const MAVEN_VALUES: &[&str] = &[
    "", "true", "false", "80", "1.4", "http", "default", "always", "optional", "dev",
    "/path/to/local/repo", "com.your.plugins",
    "proxyuser", "proxypass", "proxy.host.net", "local.net|some.host.com",
    "deploymentRepo", "repouser", "repopwd",
    "siteServer", "/path/to/private/key", "optional; leave empty if not used.",
    "mirrorId", "repositoryId", "Human Readable Name for this Mirror.",
    "http://my.repository.com/repo/path",
    "maven-default-http-blocker", "external:http:*", "http://0.0.0.0/",
    "Pseudo repository to mirror external repositories initially using HTTP.",
    "jdk-1.4", "jdk14", "Repository for JDK 1.4 builds", "http://www.myhost.com/maven/jdk14",
    "org.myco.myplugins", "myplugin", "${tomcatPath}", "/path/to/tomcat/instance",
    "env-dev", "target-env", "alwaysActiveProfile", "anotherAlwaysActiveProfile",
];

const GO_LINES: [&str; 2] = ["GOPROXY=https://proxy.golang.org,direct", "GOSUMDB=sum.golang.org"];

pub(super) fn is_as_shipped(file: &Path) -> bool {
    let check = match file.file_name().and_then(|name| name.to_str()) {
        Some("settings.xml") => is_mavens_own,
        Some("go.env") => is_gos_own,
        _ => return false,
    };
    read(file).is_some_and(|text| check(&text))
}

fn read(file: &Path) -> Option<String> {
    file.metadata().ok().filter(|it| it.is_file() && it.len() <= LARGEST)?;
    let mut text = String::new();
    File::open(file).ok()?.take(LARGEST).read_to_string(&mut text).ok()?;
    Some(text)
}

/// Comments count like the rest: a server that is commented out still holds its password.
fn is_mavens_own(text: &str) -> bool {
    let pieces = || text.split("</");
    pieces().zip(pieces().skip(1)).all(|(before, after)| {
        let name = after.split('>').next().unwrap_or_default().trim_end();
        // An element that was opened before the last one closed holds elements, and no value.
        before.rsplit_once(&format!("<{name}")).is_none_or(|(_, element)| {
            element.split_once('>').is_some_and(|(_, value)| MAVEN_VALUES.contains(&value.trim()))
        })
    })
}

/// A setting that is commented out counts like the rest.
fn is_gos_own(text: &str) -> bool {
    let is_known = |line: &str| GO_LINES.contains(&line) || line.starts_with("GOTOOLCHAIN=");
    let is_prose = |line: &str| line.is_empty() || line.starts_with('#') && !line.contains('=');
    !text.contains('@') && text.lines().all(|line| is_prose(line) || is_known(line))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_proxy_that_is_commented_out_is_not_as_shipped() {
        let shipped = "# See https://proxy.golang.org for details.\n\nGOSUMDB=sum.golang.org\n";
        assert!(is_gos_own(shipped));
        assert!(!is_gos_own(&format!("{shipped}# GOPROXY=https://proxy.test/token\n")));
    }
}
