//! Quotes the words of a command that is printed for the user to run.

/// Quotes a word for the system's shells, if it needs quoting.
pub fn shell_quote(word: &str) -> String {
    if cfg!(windows) { quote_for_windows(word) } else { quote_for_posix(word) }
}

fn quote_for_posix(word: &str) -> String {
    if word.chars().all(|c| c.is_alphanumeric() || "-_./,".contains(c)) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

/// Double quotes are the one form that cmd, PowerShell and Git Bash share. A word that one of them would expand inside
/// those is quoted for Git Bash. A last `$`, as in a pattern of tests, expands to nothing.
fn quote_for_windows(word: &str) -> String {
    if word.chars().all(|c| c.is_alphanumeric() || "-_./".contains(c)) {
        word.to_owned()
    } else if word.strip_suffix('$').unwrap_or(word).contains(['$', '`', '"', '%', '!']) {
        quote_for_posix(word)
    } else {
        format!("\"{word}\"")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_posix_shell_reads_both_forms_back() {
        for word in ["./a/b", "a,b", "^(TestA|TestB)$", "D:/My Code/it's", "$HOME", "a`b`", "50%"] {
            for quoted in [quote_for_posix(word), quote_for_windows(word)] {
                assert_eq!(shlex::split(&quoted).unwrap(), [word]);
            }
        }
        assert_eq!(quote_for_windows("^(TestA|TestB)$"), r#""^(TestA|TestB)$""#);
        assert_eq!(quote_for_windows("$HOME"), "'$HOME'");
    }
}
