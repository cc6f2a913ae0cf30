//! Splits a .sql file into tokens, and reads names, keywords and lists from them.
//!
//! Real migrations use far more syntax than the SQL parser accepts, and only a little of it concerns columns and keys.
//! So the parser's tokenizer is used alone, and the rest of each statement is skipped.

use sqlparser::dialect::{Dialect, GenericDialect, MySqlDialect};
use sqlparser::tokenizer::{Token, TokenWithSpan, Tokenizer};

use super::tokens::is_among;

/// Returns the tokens of a file without its comments, or the line of a string or a comment that does not end.
pub fn tokens_of(text: &str) -> Result<Vec<TokenWithSpan>, u32> {
    let text = without_client_commands(text);
    let tokenize = |dialect: &dyn Dialect| Tokenizer::new(dialect, &text).tokenize_with_location();
    // MySQL has `#` comments and backslash escapes.
    let shows_mysql = |token: &TokenWithSpan| match &token.token {
        Token::Word(word) => word.value.starts_with('#') || is_among("auto_increment innodb", &word.value),
        other => *other == Token::Sharp && token.span.start.column == 1,
    };
    let mut tokens = match tokenize(&GenericDialect {}) {
        Ok(tokens) if tokens.iter().any(shows_mysql) => tokenize(&MySqlDialect {}).unwrap_or(tokens),
        Ok(tokens) => tokens,
        Err(error) => tokenize(&MySqlDialect {}).map_err(|_| error.location.line as u32)?,
    };
    tokens.retain(|token| !matches!(token.token, Token::Whitespace(_)));
    Ok(tokens)
}

/// Empties the lines of psql's backslash commands, and of the stored programs that mysql's `DELIMITER` encloses.
fn without_client_commands(text: &str) -> String {
    let (mut kept, mut is_in_program) = (String::new(), false);
    for line in text.lines() {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            [command, delimiter]
                if command.eq_ignore_ascii_case("delimiter") && !delimiter.contains(char::is_alphanumeric) =>
            {
                is_in_program = delimiter != ";";
            }
            _ if is_in_program || line.starts_with('\\') => {}
            _ => kept.push_str(line),
        }
        kept.push('\n');
    }
    kept
}

/// The tokens of a statement, or of a part of one, that are still to be read.
#[derive(Clone, Copy)]
pub struct Cursor<'t>(pub &'t [TokenWithSpan]);

impl<'t> Cursor<'t> {
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    pub fn peek(self) -> Option<&'t Token> {
        self.0.first().map(|first| &first.token)
    }

    pub fn line(self) -> u32 {
        self.0.first().map_or(1, |first| first.span.start.line as u32)
    }

    /// Reports whether the next token is one of some keywords, which are separated by spaces.
    pub fn is_at_any(self, keywords: &str) -> bool {
        matches!(self.peek(), Some(Token::Word(word)) if word.quote_style.is_none() && is_among(keywords, &word.value))
    }

    /// Skips a phrase such as `if not exists`, and reports whether it was there.
    pub fn eat(&mut self, phrase: &str) -> bool {
        let mut rest = *self;
        for keyword in phrase.split(' ') {
            if !rest.is_at_any(keyword) {
                return false;
            }
            rest.skip();
        }
        *self = rest;
        true
    }

    pub fn is_at(mut self, phrase: &str) -> bool {
        self.eat(phrase)
    }

    /// Skips one of some keywords, and reports whether it was there.
    pub fn eat_any(&mut self, keywords: &str) -> bool {
        keywords.split(' ').any(|keyword| self.eat(keyword))
    }

    /// Skips everything up to and including a phrase outside parentheses. Moves only if the phrase is found.
    pub fn seek(&mut self, phrase: &str) -> bool {
        let mut rest = *self;
        while !rest.is_empty() {
            if rest.eat(phrase) {
                *self = rest;
                return true;
            }
            rest.skip();
        }
        false
    }

    pub fn has(mut self, phrase: &str) -> bool {
        self.seek(phrase)
    }

    /// Skips a token, or a group in parentheses, and returns what it skipped.
    pub fn skip(&mut self) -> &'t [TokenWithSpan] {
        let mut depth = 0;
        let last = self.0.iter().position(|token| {
            match token.token {
                Token::LParen => depth += 1,
                Token::RParen => depth -= 1,
                _ => {}
            }
            depth <= 0
        });
        let skipped;
        (skipped, self.0) = self.0.split_at(last.map_or(self.0.len(), |last| last + 1));
        skipped
    }

    /// Reads a group in parentheses, and returns its content.
    pub fn group(&mut self) -> Option<Self> {
        if self.peek() != Some(&Token::LParen) {
            return None;
        }
        match self.skip() {
            [_, content @ .., last] if last.token == Token::RParen => Some(Self(content)),
            _ => None,
        }
    }

    /// Splits the tokens at the commas outside parentheses.
    pub fn items(mut self) -> Vec<Self> {
        let (mut items, mut start) = (Vec::new(), self.0);
        while let Some(token) = self.peek() {
            if *token == Token::Comma {
                items.push(Self(&start[..start.len() - self.0.len()]));
                start = &self.0[1..];
            }
            self.skip();
        }
        items.push(Self(start));
        items.retain(|item| !item.is_empty());
        items
    }

    /// Reads one identifier. It is put in lower case unless it is quoted.
    pub fn identifier(&mut self) -> Option<String> {
        let tokens: Vec<_> = self.0.iter().take(3).map(|token| &token.token).collect();
        let (name, length) = match tokens[..] {
            [Token::Word(word), ..] if word.quote_style.is_none() => (word.value.to_lowercase(), 1),
            [Token::Word(word), ..] => (word.value.clone(), 1),
            [Token::DoubleQuotedString(name) | Token::SingleQuotedString(name), ..] => (name.clone(), 1),
            [Token::LBracket, Token::Word(word), Token::RBracket] => (word.value.clone(), 3),
            _ => return None,
        };
        self.0 = &self.0[length..];
        Some(name)
    }

    /// Reads the name of a table, with its schema unless that is PostgreSQL's default.
    pub fn table_name(&mut self) -> Option<String> {
        let mut parts = vec![self.identifier()?];
        while self.peek() == Some(&Token::Period) {
            self.skip();
            parts.push(self.identifier()?);
        }
        let name = parts.join(".");
        Some(name.strip_prefix("public.").unwrap_or(&name).to_owned())
    }

    /// Reads a list of columns in parentheses. It is empty if there is no such list.
    pub fn column_names(&mut self) -> Vec<String> {
        self.group().into_iter().flat_map(Self::items).filter_map(|mut item| item.identifier()).collect()
    }

    /// Reads the type of a column, up to its first constraint.
    pub fn column_type(&mut self) -> String {
        const ENDS: &str = "not null default primary unique references check constraint collate generated as on using \
            auto_increment autoincrement comment charset first after";
        let mut text = String::new();
        while !self.is_empty() && !self.is_at_any(ENDS) && !self.is_at("character set") {
            for TokenWithSpan { token, .. } in self.skip() {
                if matches!(token, Token::Word(_)) && text.ends_with(|last: char| last.is_alphanumeric() || last == ')')
                {
                    text.push(' ');
                }
                text.push_str(&token.to_string());
            }
        }
        text
    }
}
