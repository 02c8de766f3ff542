use crate::shell::Dialect::{self, Cmd, PowerShell};
use crate::shell::tests::{read_as, shown};

fn check(dialect: Dialect, rows: &[(&str, &str)]) {
    let seen = |line| read_as(line, dialect).map_or_else(|why| why.0, |steps| shown(&steps));
    let wrong: Vec<_> =
        rows.iter().filter(|(line, expected)| seen(line) != *expected).map(|(line, _)| (line, seen(line))).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn powershell_becomes_posix_commands() {
    check(
        PowerShell,
        &[
            (r"Remove-Item -Recurse -Force .\a, 'b c'", "rm -r -- ./a b c"),
            (r"rm -r -fo -LiteralPath a -ErrorAction Stop", "rm -r -- a"),
            ("Remove-Item a -WhatIf", ": ?"),
            (r#"$d = 'a'; DEL "$D\b" ; ri $env:TEMP\c"#, "rm -- a/b; rm -- /t/c"),
            ("foreach ($d in 'a', 'b') { rd $d }", "rm -- a; rm -- b"),
            ("if (Test-Path a) { Remove-Item a } else { x }", "test -e a; test ?; rm -- a; test ?; x"),
            ("Remove-Item (Join-Path a b)", "rm -- a/b"),
            ("'x' | Out-File -FilePath a -Append", "printf %s\\n x; sponge -a -- a"),
            (
                "Set-Content a -Value x; Move-Item a b; Copy-Item -Path a -Dest b",
                "sponge -- a; mv -n -- a b; cp -- a b",
            ),
            ("[System.IO.File]::Delete('a')", "rm -r -- a"),
            ("& 'git' reset --hard 2>&1 > $null # rm x", "git reset --hard"),
            ("Write-Host 'Remove-Item a'; <# rm b #> pytest -q", "echo Remove-Item a; pytest -q"),
            ("cmd /c rd /s /q a", "rm -r -- a"),
            ("Remove-Item 'a", "`'` is missing on line 1"),
        ],
    );
}

#[test]
fn cmd_becomes_posix_commands() {
    check(
        Cmd,
        &[
            (r#"rd /s /q "a b" & cd /d c && pytest > nul 2>&1"#, "rm -r -- a b; cd c; pytest"),
            (r"del /f /q a\b", "find a/b -maxdepth 1 ! -type d -delete"),
            ("del /s *.pyc", "find . -iname *.pyc ! -type d -delete"),
            ("set D=a& if exist %D% (rmdir /S %d%) else (x)", "test -e a; rm -r -- a; x"),
            ("for %f in (a b) do move %f c", "mv -- a c; mv -- b c"),
            ("rem del a", ""),
            ("powershell -NoProfile -Command \"Remove-Item a\"", "rm -- a"),
        ],
    );
}

#[test]
fn powershell_passes_on_a_status() {
    let reaches = |line| read_as(line, PowerShell).unwrap()[0].status_reaches;
    assert!(reaches("pytest; exit $LASTEXITCODE") && reaches("pytest; if ($LASTEXITCODE -ne 0) { exit 1 }; x"));
    assert!(!reaches("pytest; Write-Host done") && !reaches("pytest | Select-Object -Last 5"));
}
