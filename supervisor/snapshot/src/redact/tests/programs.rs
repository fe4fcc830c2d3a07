//! Masking never hides code: whatever stands outside strings and comments is all still there.
//!
//! In a template, `@` is code that looks like a secret, and `§` is a secret in a string or a comment.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::super::Redactor;
use super::draw;

const JAVASCRIPT: &[&str] = &[
    r#"/*password="*/@=1;/*"*/"#,
    r#"/*://user:*/@();/*_host*/"#,
    r#"f("password=",@,"§");"#,
    r#"x="token="+@+"&a=§";"#,
    r#"x='it\'s "§'+@;"#,
    "x=`a ${@(`§ ${@}`,{a:@})} §\n§`;",
    r#"x=/["'`]/.test(@)?"§":@;"#,
    r#"x=@/@/"§";"#,
    "const password = @;",
    "api_key=@// §\n",
    "function @(@){return @.@}",
    "/* §\n it's § */@;",
    "// password=\u{2028}@;",
    "x=\"\\\\\"+@+'§';",
    "x={secret:@,token:'§'};",
];

const PYTHON: &[&str] = &[
    "password=@  # it's §\n",
    "x = 'password=' if @ else '§'\n",
    "x = \"token=\"if-@ else\"§\"\n",
    "x = f\"§ {@:#x} {{ § {@['§']}\"\n",
    "x = f'''\n§ {@}\n'''+@\n",
    "x = \"\"\"a \" §\nDB_PASSWORD=§\n\"\"\"; @()\n",
    "x = r'\\' §'; @()\n",
    "def @(secret=@): return @.@\n",
    "connect(api_key=@, token=b'§')\n",
    "x = '#'; @ = '§'\n",
];

const SHELL: &[&str] = &[
    "PASSWORD=§;@\n",
    "PASSWORD=§ @ §\n",
    "TOKEN=§&&@|@ §\n",
    "export @=§ @\n",
    "echo \"§ $@ $(@ '§') ${@} `@`\"\n",
    "echo '$( §' ;@ # it's §\n",
    "@() { @ \\\n  §; }\n",
    "cat <<EOF\nit's § $(@)\n§\nEOF\n@\n",
    "cat <<-'A' | @\n\t§\n\tA\n",
    "if @; then @ --password §; fi\n",
    "list=(\n  §\n  §\n); @\n",
    "for @ in §; do @; done\n",
    "echo $((@ << 2)) a#b; @\n",
    "echo ${@:-§}\n",
];

/// Names, numbers and expressions, each as secret-like as the language allows.
const NAMES: &[&str] = &[
    "[a-z][A-Za-z0-9]{31}",
    "[a-f][a-f0-9]{39}",
    "[A-Z][A-Z0-9]{19}",
    "isAdmin[0-9]{2}",
    "_[0-9][a-f0-9]{20}",
];
const EXPRESSIONS: &[&str] =
    &["0x[a-f0-9]{40}", "[1-9][0-9]{30}", "[a-z][A-Za-z0-9]{9}[+/-][a-z][A-Za-z0-9]{20}"];

fn check(path: &str, templates: &[&str], seed: u64) -> Result<(), TestCaseError> {
    let (mut program, mut secrets, mut seeds) = (String::new(), Vec::new(), seed..);
    let expressions = if path == "a.sh" { &[] } else { EXPRESSIONS };
    let code = [NAMES, expressions].concat();
    for (character, seed) in templates.concat().chars().zip(&mut seeds) {
        let start = program.len();
        match character {
            '@' => program += &draw(code[seed as usize % code.len()], seed),
            '§' => {
                program += &draw("[A-Za-z0-9]{32}", seed);
                secrets.push(start..program.len());
            }
            _ => program.push(character),
        }
    }
    let marks = Redactor::default().redact_file(path.as_bytes(), program.as_bytes()).marks;
    let masked: Vec<_> = marks.into_iter().map(|mark| mark.span).collect();
    prop_assert_eq!(masked, secrets, "{}\n{}", program, super::shown(path, &program));
    Ok(())
}

fn some_of(templates: &'static [&'static str]) -> impl Strategy<Value = Vec<&'static str>> {
    prop::collection::vec(prop::sample::select(templates), 1..6)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 200, ..ProptestConfig::default() })]

    #[test]
    fn in_javascript_the_secrets_go_and_all_code_stays(templates in some_of(JAVASCRIPT), seed: u32) {
        check("a.js", &templates, seed.into())?;
    }

    #[test]
    fn in_python_the_secrets_go_and_all_code_stays(templates in some_of(PYTHON), seed: u32) {
        check("a.py", &templates, seed.into())?;
    }

    #[test]
    fn in_shell_the_secrets_go_and_all_code_stays(templates in some_of(SHELL), seed: u32) {
        check("a.sh", &templates, seed.into())?;
    }
}
