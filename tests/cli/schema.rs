//! Checks documents against JSON Schemas.

use boon::{Compiler, SchemaIndex, Schemas};
use serde_json::Value;

use crate::repo::project;

pub struct Schema(Schemas, SchemaIndex);

impl Schema {
    pub fn at(path: &str) -> Self {
        let mut schemas = Schemas::new();
        let mut compiler = Compiler::new();
        compiler.enable_format_assertions();
        let index = compiler.compile(project().join(path).to_str().unwrap(), &mut schemas).unwrap();
        Self(schemas, index)
    }

    pub fn sarif() -> Self {
        Self::at("testdata/sarif/sarif-schema-2.1.0.json")
    }

    pub fn accepts(&self, document: &Value) -> bool {
        self.0.validate(document, self.1).is_ok()
    }

    pub fn check(&self, document: &Value) {
        self.0.validate(document, self.1).unwrap_or_else(|error| panic!("{error:#}\n{document}"));
    }
}
