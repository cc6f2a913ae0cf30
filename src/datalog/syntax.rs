//! Text to rules. A body with alternatives becomes one rule for each.

use super::{Mistake, mistake};

const MAX_DEPTH: usize = 64;
const MAX_ALTERNATIVES: usize = 256;
const MARKS: [&str; 23] = [
    ":-", "<:", "!=", "<=", ">=", "(", ")", "{", "}", ",", ";", ":", ".", "!", "=", "<", ">", "+", "-", "*", "/", "%",
    "|",
];
const COMPARISONS: [&str; 6] = ["=", "!=", "<", "<=", ">", ">="];

/// A word, with where it starts.
pub type Name<'s> = (&'s str, usize);

#[derive(Clone)]
pub struct Term<'s> {
    pub at: usize,
    pub form: Form<'s>,
}

#[derive(Clone)]
pub enum Form<'s> {
    Variable(&'s str),
    Any,
    Text(String),
    Number(i64),
    Arithmetic(Box<Term<'s>>, &'s str, Box<Term<'s>>),
    Aggregate { how: &'s str, of: Option<Box<Term<'s>>>, body: Body<'s> },
}

#[derive(Clone)]
pub struct Atom<'s> {
    pub name: Name<'s>,
    pub terms: Vec<Term<'s>>,
    pub is_negated: bool,
}

#[derive(Clone)]
pub enum Literal<'s> {
    Atom(Atom<'s>),
    /// `match` or `contains`.
    Test(Atom<'s>),
    Compare(Term<'s>, &'s str, Term<'s>),
}

pub type Body<'s> = Vec<Literal<'s>>;

#[derive(Default)]
pub struct Program<'s> {
    /// Each with the names and types of its columns.
    pub declarations: Vec<(Name<'s>, Vec<(Name<'s>, Name<'s>)>)>,
    pub types: Vec<(Name<'s>, Name<'s>)>,
    pub inputs: Vec<Name<'s>>,
    pub outputs: Vec<Name<'s>>,
    pub rules: Vec<(Atom<'s>, Body<'s>)>,
}

struct Parser<'s> {
    /// The last is empty.
    tokens: Vec<Name<'s>>,
    next: usize,
    depth: usize,
}

type Parsed<T> = Result<T, Mistake>;

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '?'
}

fn tokens(source: &str) -> Parsed<Vec<Name<'_>>> {
    let (mut tokens, mut rest) = (Vec::new(), source.trim_start());
    while let Some(first) = rest.chars().next() {
        let at = source.len() - rest.len();
        let length = match first {
            '/' if rest.starts_with("//") => rest.find(['\n', '\r']).unwrap_or(rest.len()),
            '/' if rest.starts_with("/*") => {
                rest[2..].find("*/").map_or_else(|| mistake(at, "this comment has no end"), |end| Ok(end + 4))?
            }
            '"' => {
                let mut is_escaped = true;
                let end = rest.find(|c| {
                    let was_escaped = std::mem::take(&mut is_escaped);
                    is_escaped = c == '\\' && !was_escaped;
                    c == '\n' || c == '"' && !was_escaped
                });
                let end = end.filter(|&end| rest[end..].starts_with('"'));
                end.map_or_else(|| mistake(at, "this string has no end"), |end| Ok(end + 1))?
            }
            _ if is_word(first) => rest.find(|c| !is_word(c)).unwrap_or(rest.len()),
            _ => match MARKS.iter().find(|mark| rest.starts_with(**mark)) {
                Some(mark) => mark.len(),
                None => return mistake(at, format!("`{first}` means nothing here")),
            },
        };
        tokens.extend((first != '/' || length == 1).then_some((&rest[..length], at)));
        rest = rest[length..].trim_start();
    }
    tokens.push(("", source.trim_end().len()));
    Ok(tokens)
}

/// Any other backslash stays, for the sake of patterns.
fn unquoted(token: &str) -> String {
    let (mut text, mut chars) = (String::new(), token[1..token.len() - 1].chars());
    while let Some(c) = chars.next() {
        match (c == '\\').then(|| chars.next()).flatten() {
            None => text.push(c),
            Some('n') => text.push('\n'),
            Some('t') => text.push('\t'),
            Some(escaped @ ('"' | '\\')) => text.push(escaped),
            Some(other) => text.extend([c, other]),
        }
    }
    text
}

pub fn parse(source: &str) -> Parsed<Program<'_>> {
    let (mut parser, mut program) = (Parser { tokens: tokens(source)?, next: 0, depth: 0 }, Program::default());
    while !parser.peek(0).is_empty() {
        if parser.eat(".") {
            parser.directive(&mut program)?;
            continue;
        }
        let head = parser.atom(false)?;
        let bodies = if parser.eat(":-") { parser.alternatives()? } else { vec![Vec::new()] };
        // The dot of the next directive must not pass for the end of this rule.
        if ["decl", "output", "input", "type"].contains(&parser.peek(1)) && parser.peek(2) != "(" {
            return parser.expected("`.` at the end of the rule before this");
        }
        parser.expect(".")?;
        program.rules.extend(bodies.into_iter().map(|body| (head.clone(), body)));
    }
    Ok(program)
}

impl<'s> Parser<'s> {
    fn peek(&self, ahead: usize) -> &'s str {
        self.tokens.get(self.next + ahead).map_or("", |(text, _)| text)
    }

    fn at(&self) -> usize {
        self.tokens[self.next].1
    }

    fn eat_any(&mut self, marks: &[&str]) -> Option<&'s str> {
        Some(self.peek(0)).filter(|next| marks.contains(next)).inspect(|_| self.next += 1)
    }

    fn eat(&mut self, mark: &str) -> bool {
        self.eat_any(&[mark]).is_some()
    }

    fn expected<T>(&self, what: &str) -> Parsed<T> {
        let found = if self.peek(0).is_empty() { "the end".to_owned() } else { format!("`{}`", self.peek(0)) };
        mistake(self.at(), format!("expected {what}, and found {found}"))
    }

    fn expect(&mut self, mark: &str) -> Parsed<()> {
        if self.eat(mark) { Ok(()) } else { self.expected(&format!("`{mark}`")) }
    }

    fn is_name(&self) -> bool {
        self.peek(0).starts_with(|c: char| is_word(c) && !c.is_ascii_digit())
    }

    fn name(&mut self, what: &str) -> Parsed<Name<'s>> {
        if !self.is_name() {
            return self.expected(what);
        }
        self.next += 1;
        Ok(self.tokens[self.next - 1])
    }

    fn deeper(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            mistake(self.at(), format!("this nests more than {MAX_DEPTH} deep"))
        } else {
            Ok(())
        }
    }

    fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let depth = self.depth;
        let parsed = self.deeper().and_then(|()| inner(self));
        self.depth = depth;
        parsed
    }

    fn separated<T>(&mut self, item: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn parenthesized<T>(&mut self, item: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.expect("(")?;
        let items = if self.peek(0) == ")" { Vec::new() } else { self.separated(item)? };
        if self.eat(")") { Ok(items) } else { self.expected("`,` or `)`") }
    }

    fn directive(&mut self, program: &mut Program<'s>) -> Parsed<()> {
        let names = |parser: &mut Self| parser.separated(|parser| parser.name("a relation"));
        match self.eat_any(&["decl", "type", "input", "output"]) {
            Some("decl") => {
                let names = names(self)?;
                let columns = self.parenthesized(|parser| {
                    let name = parser.name("a column")?;
                    parser.expect(":")?;
                    Ok((name, parser.name("a type")?))
                })?;
                program.declarations.extend(names.into_iter().map(|name| (name, columns.clone())));
            }
            Some("type") => {
                let name = self.name("a type")?;
                self.eat_any(&["<:", "="]).map_or_else(|| self.expected("`<:` or `=`"), Ok)?;
                program.types.push((name, self.name("a type")?));
            }
            Some("input") => program.inputs.extend(names(self)?),
            Some(_) => {
                program.outputs.extend(names(self)?);
                // Its options say where Soufflé writes it.
                if self.peek(0) == "(" {
                    self.parenthesized(Self::literal)?;
                }
            }
            None => return self.expected("`decl`, `type`, `input` or `output`"),
        }
        Ok(())
    }

    fn atom(&mut self, is_negated: bool) -> Parsed<Atom<'s>> {
        Ok(Atom { name: self.name("a relation")?, terms: self.parenthesized(Self::term)?, is_negated })
    }

    fn alternatives(&mut self) -> Parsed<Vec<Body<'s>>> {
        let (mut all, at) = (Vec::new(), self.at());
        loop {
            let mut bodies = vec![Vec::new()];
            for mut choices in self.separated(Self::conjunct)? {
                if all.len() + bodies.len() * choices.len() > MAX_ALTERNATIVES {
                    return mistake(at, format!("this has more than {MAX_ALTERNATIVES} alternatives"));
                } else if let ([body], [choice]) = (&mut bodies[..], &mut choices[..]) {
                    body.append(choice);
                    continue;
                }
                bodies =
                    bodies.iter().flat_map(|body| choices.iter().map(move |it| [&body[..], it].concat())).collect();
            }
            all.extend(bodies);
            if !self.eat(";") {
                return Ok(all);
            }
        }
    }

    /// Whether the parenthesis that comes next starts a term, as in `(a + 1) < b`.
    fn opens_term(&self) -> bool {
        let mut depth = 0;
        let end = self.tokens[self.next..].iter().position(|(text, _)| {
            depth += i32::from(*text == "(") - i32::from(*text == ")");
            depth == 0
        });
        end.is_some_and(|end| ![",", ";", ".", ")", "}", ""].contains(&self.peek(end + 1)))
    }

    fn conjunct(&mut self) -> Parsed<Vec<Body<'s>>> {
        if self.peek(0) == "(" && !self.opens_term() {
            self.next += 1;
            let bodies = self.nested(Self::alternatives)?;
            return self.expect(")").map(|()| bodies);
        }
        Ok(vec![vec![self.literal()?]])
    }

    fn literal(&mut self) -> Parsed<Literal<'s>> {
        let is_negated = self.eat("!");
        if is_negated || self.is_name() && self.peek(1) == "(" {
            let atom = self.atom(is_negated)?;
            return Ok(if ["match", "contains"].contains(&atom.name.0) {
                Literal::Test(atom)
            } else {
                Literal::Atom(atom)
            });
        }
        let left = self.term()?;
        let operator = self.eat_any(&COMPARISONS).map_or_else(|| self.expected("`(` or a comparison"), Ok)?;
        Ok(Literal::Compare(left, operator, self.term()?))
    }

    fn term(&mut self) -> Parsed<Term<'s>> {
        self.chain(&["+", "-"], |parser| parser.chain(&["*", "/", "%"], Self::operand))
    }

    fn chain(&mut self, operators: &[&str], operand: fn(&mut Self) -> Parsed<Term<'s>>) -> Parsed<Term<'s>> {
        self.nested(|parser| {
            let mut left = operand(parser)?;
            while let Some(operator) = parser.eat_any(operators) {
                parser.deeper()?;
                left = Term { at: left.at, form: Form::Arithmetic(left.into(), operator, operand(parser)?.into()) };
            }
            Ok(left)
        })
    }

    fn operand(&mut self) -> Parsed<Term<'s>> {
        let (text, at) = self.tokens[self.next];
        if !text.starts_with(|c| is_word(c) || "\"(-".contains(c)) {
            return self.expected("a variable, a string or a number");
        }
        self.next += 1;
        let form = match text {
            "(" => return self.term().and_then(|term| self.expect(")").map(|()| term)),
            "-" => {
                Form::Arithmetic(Term { at, form: Form::Number(0) }.into(), text, self.nested(Self::operand)?.into())
            }
            "_" => Form::Any,
            "count" if self.peek(0) == ":" => self.aggregate(text, None)?,
            "sum" | "min" | "max" if self.is_name() || self.peek(0) == "(" => {
                let of = self.term()?;
                self.aggregate(text, Some(of.into()))?
            }
            _ if text.starts_with('"') => Form::Text(unquoted(text)),
            _ if text.starts_with(|c: char| c.is_ascii_digit()) => {
                Form::Number(text.parse().or_else(|_| mistake(at, format!("`{text}` is no whole number of 64 bits")))?)
            }
            _ if self.peek(0) == "(" => return mistake(at, format!("there is no function `{text}`")),
            _ => Form::Variable(text),
        };
        Ok(Term { at, form })
    }

    fn aggregate(&mut self, how: &'s str, of: Option<Box<Term<'s>>>) -> Parsed<Form<'s>> {
        self.expect(":")?;
        let body = match self.eat("{") {
            true => self.separated(Self::literal).and_then(|body| self.expect("}").map(|()| body))?,
            false => vec![Literal::Atom(self.atom(false)?)],
        };
        Ok(Form::Aggregate { how, of, body })
    }
}
