//! Passwords that only a telling word near them gives away.

use super::{draw, shown};

#[test]
fn a_made_up_password_near_a_telling_word_is_masked() {
    let places = [
        ("a.rs", r#"let password = String::from("§");"#),
        ("a.rb", "ENV.fetch('SMTP_PASSWORD') { '§' }"),
        ("a.erl", r#"{password, <<"§">>}."#),
        ("a.php", "<?php mysqli_connect('db', 'shop', '§');"),
        ("a.cfg", "  stats auth ops:§"),
        ("a.yml", "DB_LOGIN: reporter/§"),
        ("a.md", "The admin password is §."),
        ("a.sh", "echo 'ops:§' | chpasswd\nldapsearch -w §"),
        ("secrets/db_password.txt", "§\n"),
        ("a.csv", "name,password\r\njohnny1984,§\r\nmary,§"),
        ("a.md", "| name | Password |\n|---|---|\n| ops | § |\n\nbuilding1984"),
        ("a.sql", "INSERT INTO a (b, password) VALUES\n(1, '§'),\n(2, '§');\nSELECT 'report1984';"),
    ];
    for pattern in
        ["MapleRiver[0-9]{2}!", "mapleriver[0-9]{4}", "[A-Z][0-9][a-z]{2}[*][A-Za-z0-9]{9}"]
    {
        for (path, template) in places {
            let text = template.replace('§', &draw(pattern, 1));
            assert_eq!(shown(path, &text), template.replace('§', "[REDACTED:maybe-password]"));
        }
    }
}

#[test]
fn code_names_and_hosts_near_a_telling_word_stay() {
    for (path, text) in [
        ("a.rb", "login(user, mapleriverside1984)"),
        ("a.sh", "mapleriver1984 --user ops"),
        ("a.yml", "run: pip install pwn-kit3 reqeusts2 # password"),
        ("a.md", "login at mapleriver1984.io or https://a.io/mapleriver1984 with Digest256"),
        ("a.txt", "password Ab1&reboot&"),
    ] {
        assert_eq!(shown(path, text), text);
    }
}

#[test]
fn a_passphrase_needs_no_quotes() {
    let text = format!("passphrase: {} # note", draw("((maple|river|stone) ){3}garden", 1));
    assert_eq!(shown("a.yml", &text), "passphrase: [REDACTED:password] # note");
}
