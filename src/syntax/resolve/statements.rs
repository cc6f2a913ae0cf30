//! Declarations and statements: what they bring into scope, and what they write.

use tree_sitter::Node;

use super::lower::Local;
use super::ty::Ty;
use super::walker::{Class, Walker};
use crate::model::{Does, Role, Rule, Usage, Write};
use crate::syntax::parse::{Walk, specs};

impl Walker<'_> {
    pub fn top_level(&mut self, node: Node) {
        match node.kind() {
            "package_clause" | "import_declaration" => {}
            "function_declaration" | "method_declaration" => self.function(node),
            "type_declaration" => {
                specs(node).into_iter().for_each(|spec| self.type_spec(spec, Some(self.lower.at.package)))
            }
            _ => self.scoped(|walker| match node.kind() {
                "var_declaration" | "const_declaration" => {
                    specs(node).into_iter().for_each(|spec| walker.scoped(|walker| walker.value_spec(spec)))
                }
                _ => walker.statement(node),
            }),
        }
    }

    /// A declared function or a literal.
    pub fn function(&mut self, node: Node) {
        self.scoped(|walker| {
            walker.lower.bind_type_parameters(node);
            walker.type_parts(node);
            let lists = ["receiver", "parameters", "result"].map(|list| walker.lower.parameters(node.field(list)));
            if let Some(name) = node.field("name") {
                let mut returned: Vec<_> =
                    lists[2].iter().filter_map(|(_, ty)| Some(walker.universe.definition(ty)?.id.clone())).collect();
                returned.sort();
                returned.dedup();
                for id in returned {
                    walker.out.reference(walker.pos(name), &id, Role::Returned, Rule::SyntaxReceiver);
                }
            }
            for (name, ty) in lists.into_iter().flatten() {
                name.into_iter().for_each(|name| walker.lower.bind(name, Local::Value(ty.clone())));
            }
            node.field("body").into_iter().for_each(|body| walker.statement(body));
        });
    }

    fn type_spec(&mut self, spec: Node, package: Option<usize>) {
        if let (Some(def), Some(name)) = (self.lower.type_def(spec, package), spec.field("name")) {
            let own_params = def.params.iter().map(|name| Ty::Param(name.clone(), Ty::Unknown.into())).collect();
            let ty = Ty::Defined(def.clone(), own_params);
            match self.universe.definition(&ty) {
                Some(target) if def.alias => self.out.types.aliases.push((def.id.clone(), target.id.clone())),
                None if !matches!(def.ty, Ty::Interface(_)) => {}
                _ => self
                    .out
                    .types
                    .sets
                    .push(crate::model::MethodSet { id: def.id.clone(), ..self.universe.method_set(&ty) }),
            }
            if package.is_none() {
                self.lower.bind(name, Local::Type(Ty::Defined(def, Vec::new())));
            }
        }
        self.scoped(|walker| {
            walker.lower.bind_type_parameters(spec);
            walker.type_parts(spec);
        });
    }

    fn value_spec(&mut self, spec: Node) {
        let declared = spec.field("type").map(|ty| self.type_use(ty).ty);
        let names = spec.fields("name");
        for (name, ty) in names.iter().zip(self.sources(&names, &spec.list("value"))) {
            self.lower.bind(*name, Local::Value(declared.clone().unwrap_or(ty)));
        }
    }

    /// Evaluates the right of an assignment, and returns a type for each place on its left.
    fn sources(&mut self, left: &[Node], right: &[Node]) -> Vec<Ty> {
        let mut types = Vec::new();
        for (at, &value) in right.iter().enumerate() {
            let places = if left.len() == right.len() { &left[at..=at] } else { left };
            let usage = match places.iter().filter(|&&place| self.text(place) == "_").count() {
                0 => Usage::Assigned,
                blanks if blanks == places.len() => Usage::Discarded,
                _ => Usage::PartiallyIgnored,
            };
            match self.eval_for(value, usage).ty {
                Ty::Tuple(results) => types.extend(results),
                ty => types.push(ty),
            }
        }
        types.resize(left.len(), Ty::Unknown);
        types
    }

    /// Declares the places on the left of `node` if it has `:=`, and else writes them.
    fn assign(&mut self, node: Node, types: Vec<Ty>, how: Write) {
        let declares = node.has_token(":=");
        for (place, ty) in node.list("left").into_iter().zip(types) {
            if declares {
                self.lower.bind(place, Local::Value(ty));
            } else {
                let place = self.eval(place);
                self.write(&place, how);
            }
        }
    }

    pub fn statement(&mut self, node: Node) {
        self.nested(|walker| walker.dispatch_statement(node));
    }

    fn each(&mut self, node: Node) {
        node.parts().into_iter().for_each(|part| self.statement(part));
    }

    fn dispatch_statement(&mut self, node: Node) {
        match node.kind() {
            "go_statement" => self.operate(node, Does::Go),
            "select_statement" => self.operate(node, Does::Select),
            "send_statement" => self.operate(node, Does::Send),
            _ => {}
        }
        match node.kind() {
            "block"
            | "if_statement"
            | "for_statement"
            | "expression_switch_statement"
            | "select_statement"
            | "expression_case"
            | "default_case"
            | "communication_case" => self.scoped(|walker| walker.each(node)),
            "statement_list" | "labeled_statement" | "for_clause" | "send_statement" | "expression_list" => {
                self.each(node)
            }
            "expression_statement" | "go_statement" | "defer_statement" => {
                node.parts().into_iter().for_each(|part| drop(self.eval_for(part, Usage::Discarded)));
            }
            "return_statement" => node
                .parts()
                .into_iter()
                .flat_map(Walk::parts)
                .for_each(|part| drop(self.eval_for(part, Usage::Returned))),
            "short_var_declaration" | "assignment_statement" | "receive_statement" => {
                let right = node
                    .field("right")
                    .map(|right| if right.kind() == "expression_list" { right.parts() } else { vec![right] });
                let types = self.sources(&node.list("left"), &right.unwrap_or_default());
                self.assign(node, types, if node.has_token("=") { Write::Assign } else { Write::Compound });
            }
            "inc_statement" | "dec_statement" => {
                let place = self.eval_optional(node.parts().pop());
                self.write(&place, Write::Increment);
            }
            "range_clause" => self.range(node),
            "type_switch_statement" => self.scoped(|walker| walker.type_switch(node)),
            "var_declaration" | "const_declaration" => specs(node).into_iter().for_each(|spec| self.value_spec(spec)),
            "type_declaration" => specs(node).into_iter().for_each(|spec| self.type_spec(spec, None)),
            _ => drop(self.eval(node)),
        }
    }

    fn range(&mut self, clause: Node) {
        let over = self.eval_optional(clause.field("right"));
        if matches!(over.class, Class::Function(_)) || matches!(self.universe.underlying(&over.ty), Ty::Func(_)) {
            let keyword = clause.field("right").and_then(|right| right.prev_sibling()).unwrap_or(clause);
            self.record(&over, self.pos(keyword), Usage::Used, 1);
        }
        if let (Ty::Chan(..), Some(channel)) = (self.universe.underlying(&over.ty), clause.field("right")) {
            self.operate(channel, Does::Receive);
        }
        let (key, element) = self.key_and_element(&over.ty);
        self.assign(clause, vec![key, element], Write::Assign);
    }

    fn type_switch(&mut self, node: Node) {
        node.field("initializer").into_iter().for_each(|initializer| self.statement(initializer));
        let switched = self.eval_optional(node.field("value")).ty;
        let alias = node.list("alias").pop();
        for case in node.parts().into_iter().filter(|part| part.kind().ends_with("_case")) {
            let mut types: Vec<_> = case.fields("type").into_iter().map(|ty| self.type_use(ty).ty).collect();
            let ty = if types.len() == 1 { types.swap_remove(0) } else { switched.clone() };
            self.scoped(|walker| {
                alias.into_iter().for_each(|alias| walker.lower.bind(alias, Local::Value(ty.clone())));
                case.parts()
                    .into_iter()
                    .filter(|part| part.kind() == "statement_list")
                    .for_each(|body| walker.statement(body));
            });
        }
    }
}
