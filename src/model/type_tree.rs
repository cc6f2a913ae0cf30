//! Type trees, a canonical text for Go types, and their unification.
//!
//! A tree has the form `head(child,child)`: `map[string]*T` is `map(string,*(pkg::T))`. `$T` is a type parameter, and
//! `?` is an unknown type, which matches any type. Identical types have equal trees, which is not so for the text that
//! Go prints, since that keeps aliases and parameter names. go-helper/typetree.go writes the same form.
//!
//! Matching is first-order unification with an occurs check (Robinson, 1965). It ignores the constraints of type
//! parameters, so it may report a match that a constraint forbids, but it never misses a match.

/// The tree of an unknown type.
pub const UNKNOWN: &str = "?";

/// Reports whether a tree has no type parameter and no unknown type. Two closed trees match only if they are equal.
pub fn is_closed(tree: &str) -> bool {
    memchr::memchr2(b'$', b'?', tree.as_bytes()).is_none()
}

/// Returns the tree with the given head and children.
pub fn node(head: &str, children: &[String]) -> String {
    if children.is_empty() { head.to_owned() } else { format!("{head}({})", children.join(",")) }
}

/// Escapes the parentheses and commas of a symbol id, so that the id can be the head of a tree.
pub fn escape_head(id: &str) -> String {
    id.replace('(', "[").replace(')', "]").replace(',', ";")
}

/// The type of a function, as a type tree: `func(int) error` is `func(in(int),out(error))`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
pub struct Signature<'a>(&'a str);

impl<'a> Signature<'a> {
    pub fn new(tree: &'a str) -> Self {
        Self(tree)
    }

    /// Returns the number of parameters.
    pub fn arity(self) -> usize {
        split(self.0).1.next().map_or(0, |parameters| split(parameters).1.count())
    }

    /// Reports whether the signature has no type parameter and no unknown type. Two closed signatures match only if
    /// they are equal.
    pub fn is_closed(self) -> bool {
        is_closed(self.0)
    }

    /// Reports whether some choice of type arguments makes the two signatures identical.
    pub fn matches(self, other: Signature) -> bool {
        matches(self.0, other.0)
    }
}

/// Returns the head of a tree and its direct children.
fn split(tree: &str) -> (&str, impl Iterator<Item = &str>) {
    let (head, mut rest) = tree.split_once('(').unwrap_or((tree, ""));
    let children = std::iter::from_fn(move || {
        let mut depth = 0;
        let end = rest.bytes().position(|byte| {
            match byte {
                b'(' => depth += 1,
                b')' => depth -= 1,
                _ => {}
            }
            // A child ends at the parent's closing parenthesis, or at a comma outside any nested one.
            depth < 0 || (depth == 0 && byte == b',')
        })?;
        let child = &rest[..end];
        rest = &rest[end + 1..];
        Some(child)
    });
    (head, children)
}

/// Returns the name and the type of each method of an interface's tree.
pub fn members(tree: &str) -> impl Iterator<Item = (&str, &str)> {
    split(tree).1.map(|member| {
        let (name, mut types) = split(member);
        (name, types.next().unwrap_or(UNKNOWN))
    })
}

/// Returns a tree with each type parameter, such as `$T`, replaced by the tree that `argument` returns for it.
pub fn substitute<'a>(tree: &str, argument: impl Fn(&str) -> &'a str) -> String {
    let mut result = String::new();
    for piece in tree.split_inclusive(['(', ')', ',']) {
        let head = piece.trim_end_matches(['(', ')', ',']);
        result.push_str(if head.starts_with('$') { argument(head) } else { head });
        result.push_str(&piece[head.len()..]);
    }
    result
}

/// A tree, with the side of the comparison that it comes from. `$T` on the left and `$T` on the right are different
/// type parameters.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Term<'a> {
    is_left: bool,
    tree: &'a str,
}

impl Term<'_> {
    fn is_type_parameter(self) -> bool {
        self.tree.starts_with('$')
    }
}

/// Finds one choice of type arguments that makes every pair of trees passed to [`Self::unify`] identical.
#[derive(Default)]
pub struct Unifier<'a> {
    /// The substitution so far: each type parameter with the term that it is bound to.
    bindings: Vec<(Term<'a>, Term<'a>)>,
}

impl<'a> Unifier<'a> {
    /// Reports whether the two trees can be made identical, given the bindings of earlier calls. If they cannot, the
    /// bindings are left as they were.
    pub fn unify(&mut self, left: &'a str, right: &'a str) -> bool {
        if is_closed(left) && is_closed(right) {
            return left == right;
        }
        let binding_count = self.bindings.len();
        let unified = self.unify_terms(Term { is_left: true, tree: left }, Term { is_left: false, tree: right });
        if !unified {
            self.bindings.truncate(binding_count);
        }
        unified
    }

    /// Follows bindings until the term is not a bound type parameter.
    fn resolve(&self, mut term: Term<'a>) -> Term<'a> {
        while let Some(&(_, value)) = self.bindings.iter().find(|(variable, _)| *variable == term) {
            term = value;
        }
        term
    }

    fn unify_terms(&mut self, a: Term<'a>, b: Term<'a>) -> bool {
        let (a, b) = (self.resolve(a), self.resolve(b));
        if a == b || a.tree == "?" || b.tree == "?" {
            return true;
        }
        if a.is_type_parameter() {
            return self.bind(a, b);
        }
        if b.is_type_parameter() {
            return self.bind(b, a);
        }
        let ((head_a, mut children_a), (head_b, mut children_b)) = (split(a.tree), split(b.tree));
        if head_a != head_b {
            return false;
        }
        loop {
            match (children_a.next(), children_b.next()) {
                (None, None) => return true,
                (Some(child_a), Some(child_b)) => {
                    if !self.unify_terms(Term { tree: child_a, ..a }, Term { tree: child_b, ..b }) {
                        return false;
                    }
                }
                _ => return false,
            }
        }
    }

    /// Binds a type parameter to a type. Returns false if the type contains the parameter, and so would be infinite.
    fn bind(&mut self, variable: Term<'a>, value: Term<'a>) -> bool {
        if self.occurs(variable, value) {
            return false;
        }
        self.bindings.push((variable, value));
        true
    }

    /// Reports whether the type parameter `variable` occurs in `term`, under the current bindings.
    fn occurs(&self, variable: Term<'a>, term: Term<'a>) -> bool {
        let term = self.resolve(term);
        term == variable || split(term.tree).1.any(|tree| self.occurs(variable, Term { tree, ..term }))
    }
}

/// Reports whether some choice of type arguments makes the two trees identical.
pub fn matches(left: &str, right: &str) -> bool {
    Unifier::default().unify(left, right)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_instantiation_serves_every_pair() {
        let mut unifier = Unifier::default();
        assert!(unifier.unify("func(in,out($T))", "func(in,out(int))"));
        assert!(!unifier.unify("func(in($T),out)", "func(in(string),out)"));
        assert!(unifier.unify("func(in($T),out)", "func(in(int),out)"));
    }

    #[test]
    fn parameters_of_the_two_sides_are_distinct() {
        assert!(matches("map($T,int)", "map(string,$T)"));
        assert!(!matches("map($T,$T)", "map($T,[]($T))"), "that would be an infinite type");
    }

    #[test]
    fn unknown_types_match_anything_of_their_place() {
        assert!(matches("func(in(?,int),?)", "func(in([](uint8),int),out(int))"));
        assert!(!matches("func(in(?),?)", "func(in(int,int),out)"));
        assert_eq!(Signature::new("func(in(map(int,int),int),out(int))").arity(), 2);
        assert_eq!(Signature::new("func(in,out)").arity(), 0);
    }
}
