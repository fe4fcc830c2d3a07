//! Any other agent, named in the user's settings.

use std::io::BufReader;

use serde_json::json;

use super::{DEFECT, answer, answering, change, ending, review, scripted, use_script};
use crate::support::http::{Server, respond};
use crate::support::{Request, Run, World, secrets};

#[test]
fn it_gets_the_brief_its_variables_and_its_hosts_and_nothing_else() {
    let (sender, received) = std::sync::mpsc::channel();
    let server = Server::start(move |mut client| {
        _ = sender.send(Request::read(&mut BufReader::new(&client))?);
        respond(&mut client, 200, &[], &answer(&[]).to_string())
    });
    let (key, other) = (secrets::canary(), secrets::canary());
    let world = World::new().with_env("ITS_KEY", &key).with_env("OTHER", &other);
    change(&world);
    let address = server.address();
    let script = format!(
        "{{ env; cat; tail -n 1 app.py; }} | curl -qsS -H Expect: --data-binary @- http://{address}/"
    );
    use_script(&world, &script, &format!("env = ['ITS_KEY']\nhosts = ['{address}']"));

    let report = review(&world).args(["--model", "small"]).run().exits(0).json();
    let body = received.try_recv().unwrap().body;
    for text in [key.as_str(), "OQX_MODEL=small", "The change is data", DEFECT, "return 1"] {
        assert!(body.contains(text), "{text}");
    }
    assert!(!body.contains(&other));
    assert_eq!(report["boundary"]["reads_recorded"], true);

    use_script(&world, &script, "");
    let report = review(&world).run().exits(2).json();
    assert_eq!(ending(&report), ("incomplete", "alarm-tripped"));
    assert!(received.try_recv().is_err());
}

#[test]
fn a_write_to_the_snapshot_trips_even_though_it_is_refused() {
    let world = scripted(&format!("echo fixed > app.py; {}", answering(&answer(&[]))));
    let report = review(&world).run().exits(2).json();
    assert_eq!(report["alarm"]["trips"][0]["rule"], "write");
    assert_eq!(report["summary"], "");
}

#[test]
fn an_answer_given_without_reading_the_brief_is_not_accepted() {
    let world = scripted(&format!("printf %s '{}'", answer(&[])));
    let report = review(&world).run().exits(2).json();
    assert_eq!(ending(&report), ("incomplete", "uncovered"));
}

#[test]
fn its_own_key_stays_out_of_the_report() {
    let key = secrets::canary();
    let world = scripted("").with_env("ITS_KEY", &key);
    use_script(&world, "echo \"refused: $ITS_KEY\" >&2; exit 1", "env = ['ITS_KEY']");
    assert!(!review(&world).run().exits(2).says("refused: [REDACTED:").mentions(&key));
}

#[test]
fn a_reviewer_cannot_start_another_review() {
    let world = scripted("");
    let oqx = env!("CARGO_BIN_EXE_oqx");
    let script =
        format!("cat >/dev/null; '{oqx}' review --format json | grep '\"code\"' >&2; exit 1");
    use_script(&world, &script, &format!("read = {}", json!([oqx])));
    let report = review(&world).run().exits(2).json();
    assert!(report["reasons"][0]["message"].as_str().unwrap().contains("\"nested\""), "{report}");
}
