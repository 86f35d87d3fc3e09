//! Imports and exports that may name types.
//!
//! No other file is read to find out. As in the TypeScript compiler, an import that no expression uses is dropped, and
//! so is a declaration all of whose imports are. That is known only at the end of the module.

use foldhash::{HashMap, HashSet};

use super::super::module::ModuleTables;
use super::super::{Parsed, Parser, fail};
use super::Erased;
use super::declaration::{Declared, Reach};
use super::namespace::Alias;
use crate::ast::{DeclarationKind, ExprKind, Link, LinkKind, Stmt, StmtKind};
use crate::lexer::Tok;
use crate::{BindingKind, Error, Import, IndirectExport, ModuleRequest, Name, ScopeKind};

/// What waits for the end of the module.
#[derive(Default)]
pub struct Deferred {
    /// Each with its local name.
    pub imports: Vec<(Name, Import)>,
    /// From `export { local as exported }`: the exported name, the local one, and the offset of that.
    pub exports: Vec<(Name, Name, u32)>,
    /// The name in `export default name`, and its offset.
    default: Option<(Name, u32)>,
}

impl<'a> Parser<'a, '_> {
    pub(super) fn at_common_js_top(&self) -> bool {
        self.shared.is_common_js && !self.lexer.discarding && self.scopes.kind() == ScopeKind::Function
    }

    /// Whether `import name =` starts here.
    fn at_import_assignment(&mut self) -> bool {
        self.lexer.peek(1).kind == Tok::Identifier && self.lexer.peek(2).kind == Tok::Assign
    }

    fn at_require_assignment(&mut self) -> bool {
        self.at_import_assignment() && self.lexer.peek(3).is(Name::REQUIRE) && self.lexer.peek(4).kind == Tok::OpenParen
    }

    /// Whether `import type` starts here, where `type` is not the name of a default import.
    fn at_type_import(&mut self) -> bool {
        let modifier = self.lexer.peek(1);
        self.lexer.slice(modifier.start, modifier.end) == b"type"
            && match self.lexer.peek(2) {
                next if next.is(Name::FROM) => self.lexer.peek(3).kind != Tok::String,
                next => matches!(next.kind, Tok::Identifier | Tok::OpenBrace | Tok::STAR),
            }
    }

    fn type_import(&mut self) -> Parsed<()> {
        self.advance();
        if self.at_import_assignment() {
            let alias = self.alias()?;
            self.note_erased(alias.name, Erased::Type);
            return Ok(());
        }
        let mut dropped = ModuleTables::default();
        self.import_declaration(&mut dropped)?;
        dropped.deferred.imports.iter().for_each(|&(name, _)| self.note_erased(name, Erased::Type));
        Ok(())
    }

    /// Parses `import name = …`, or the same after `import type` from its second word on.
    fn alias(&mut self) -> Parsed<Alias<'a>> {
        let start = self.start();
        self.advance();
        let name = self.binding_identifier()?;
        self.advance();
        let root_position = self.start();
        let root = self.identifier()?;
        let mut links = self.list();
        let position = self.start();
        if root == Name::REQUIRE && self.eat(Tok::OpenParen) {
            let specifier = ExprKind::String(self.string_literal()?);
            self.expect(Tok::CloseParen)?;
            let arguments = self.alloc([self.implied(position, specifier)]);
            links.push(Link { kind: LinkKind::Call { arguments, eval: None }, optional: false, position });
        } else {
            while self.at(Tok::Dot) {
                let position = self.start();
                self.advance();
                links.push(Link { kind: LinkKind::Named(self.word()?), optional: false, position });
            }
        }
        self.semicolon()?;
        Ok(Alias { start, name, root, root_position, links: links.into_bump_slice() })
    }

    /// Parses an import that needs no module around it, if one starts here.
    pub(super) fn import_in_statement(&mut self, reach: Reach) -> Parsed<Option<Declared<'a>>> {
        let in_common_js = self.at_common_js_top();
        if (in_common_js || reach != Reach::Local) && self.at_type_import() {
            return self.type_import().map(|()| Some(Declared::NOTHING));
        }
        if !self.at_import_assignment() || (self.at_require_assignment() && !in_common_js) {
            return Ok(None);
        }
        if !in_common_js && !matches!(self.scopes.kind(), ScopeKind::Script | ScopeKind::Module | ScopeKind::Namespace)
        {
            return fail(self.start(), "An import alias must be at the top level of a file or a namespace");
        }
        let alias = self.alias()?;
        if reach == Reach::Local {
            self.aliases.push(alias);
        } else if self.is_type(alias.root) {
            self.note_erased(alias.name, Erased::Type);
        } else {
            return Ok(Some(Declared { statement: self.alias_statement(alias, reach)?, variable: Some(alias.name) }));
        }
        Ok(Some(Declared::NOTHING))
    }

    /// Parses any import declaration of a module.
    pub fn typescript_import(&mut self, tables: &mut ModuleTables) -> Parsed<()> {
        if self.at_type_import() {
            self.type_import()
        } else if self.at_require_assignment() {
            self.required_import(tables).map(drop)
        } else if self.import_in_statement(Reach::Local)?.is_none() {
            self.import_declaration(tables)
        } else {
            Ok(())
        }
    }

    /// Parses `import name = require("a")` in a module, as the default import of what `require` gives.
    fn required_import(&mut self, tables: &mut ModuleTables) -> Parsed<Name> {
        let Alias { name, root_position: position, links, .. } = self.alias()?;
        let [Link { kind: LinkKind::Call { arguments: [argument], .. }, .. }] = links else { unreachable!() };
        let ExprKind::String(specifier) = argument.kind else { unreachable!("the argument is a string literal") };
        let request =
            ModuleRequest { specifier: self.text(specifier), attributes: Vec::new(), is_require: true, position };
        let (request, import_name) = (tables.add_request(request, false), Some(self.text(Name::DEFAULT)));
        tables.deferred.imports.push((name, Import { request, import_name, local_name: self.text(name), position }));
        Ok(name)
    }

    /// Consumes the `type` that marks one entry of an import or export list. In `type as x` it is the entry's name.
    pub fn eat_type_modifier(&mut self) -> bool {
        if !self.is_typescript || self.keyword() != b"type" {
            return false;
        }
        // `type a` and `type a as b` have an even number of words, whatever `a` and `b` are.
        let is_name = |token: crate::lexer::Token| token.is_word || token.kind == Tok::String;
        let further_words = (1..=3).take_while(|&distance| is_name(self.lexer.peek(distance))).count();
        further_words % 2 == 1 && self.eat(Tok::Identifier)
    }

    pub fn erase_latest_import(&mut self, tables: &mut ModuleTables) {
        if let Some((name, _)) = tables.deferred.imports.pop() {
            self.note_erased(name, Erased::Type);
        }
    }

    /// Parses `export type { … }`, `export type * from …` or `export as namespace …` after its first word.
    fn eat_erased_export(&mut self) -> Parsed<bool> {
        if self.eat_word(Name::AS) {
            let has_keyword = self.eat_keyword(b"namespace");
            self.require(has_keyword)?;
            self.expect(Tok::Identifier)?;
            self.semicolon()?;
        } else if self.keyword() == b"type" && matches!(self.lexer.peek(1).kind, Tok::OpenBrace | Tok::STAR) {
            self.advance();
            self.export_declaration(&mut ModuleTables::default())?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// Parses what follows `export` in a module, if JavaScript lacks it.
    pub fn typescript_export(&mut self, tables: &mut ModuleTables) -> Parsed<Option<StmtKind<'a>>> {
        let position = self.start();
        if self.eat_erased_export()? {
            return Ok(Some(StmtKind::Empty));
        }
        if self.eat(Tok::Assign) {
            // `require` gives the export of this name in place of the whole module.
            let whole = self.lexer.names.intern(b"module.exports");
            let statement = self.default_value(position)?;
            self.export_local(whole, Name::DEFAULT, position, tables)?;
            self.export_local(Name::DEFAULT, Name::DEFAULT, position, tables)?;
            return Ok(Some(statement));
        }
        if self.at(Tok::Import) && self.at_require_assignment() {
            let name = self.required_import(tables)?;
            tables.deferred.exports.push((name, name, position));
            return Ok(Some(StmtKind::Empty));
        }
        let Some(Declared { statement, variable }) = self.typescript_declaration(Reach::ModuleExport)? else {
            return Ok(None);
        };
        if let Some(name) = variable.filter(|&name| !tables.is_exported(name)) {
            self.export_local(name, name, position, tables)?;
        }
        Ok(Some(statement))
    }

    /// Parses what follows `export default`, if it is a type or a name that may yet turn out to be one.
    pub fn eat_possible_default_type(&mut self, tables: &mut ModuleTables) -> Parsed<bool> {
        self.eat_abstract();
        if self.at(Tok::Identifier) && !self.scopes.is_declared(self.token().name) && tables.deferred.default.is_none()
        {
            let next = self.lexer.peek(1);
            let starts_statement =
                next.is_word && next.after_newline && !matches!(next.kind, Tok::In | Tok::Instanceof);
            if starts_statement || matches!(next.kind, Tok::Semicolon | Tok::End) {
                let position = self.start();
                tables.deferred.default = Some((self.identifier()?, position));
                return self.semicolon().map(|()| true);
            }
        }
        Ok(self.eat_type_declaration()? || self.eat_overload()?)
    }

    /// Parses an `export` in CommonJS, which can export only types or one value.
    pub(super) fn common_js_export(&mut self) -> Parsed<StmtKind<'a>> {
        let start = self.start();
        self.advance();
        if self.eat(Tok::Assign) {
            let value = self.assignment()?;
            self.semicolon()?;
            return Ok(self.implied_store(Name::MODULE, Name::EXPORTS, value));
        }
        let is_erased = self.eat_erased_export()?
            || self.typescript_declaration(Reach::ModuleExport)?.is_some_and(|declared| declared.variable.is_none());
        if is_erased { Ok(StmtKind::Empty) } else { fail(start, "Unexpected token 'export'") }
    }

    /// At the end of a module: declares the imports that are used, and makes the exports that are no types.
    pub fn settle_module(&mut self, body: &'a [Stmt<'a>], tables: &mut ModuleTables) -> Parsed<&'a [Stmt<'a>]> {
        let Deferred { imports, mut exports, default } = std::mem::take(&mut tables.deferred);
        let exported = exports.iter().map(|&(_, local, _)| local).chain(default.map(|(name, _)| name));
        let mut body = self.settle_aliases(body, exported)?;
        let used: HashSet<Name> = self.scopes.pending_names().collect();
        let mut imported = HashMap::default();
        for (name, import) in &imports {
            if imported.insert(*name, import).is_some() {
                return Err(Box::new(Error::redeclaration(&import.local_name, import.position)));
            }
        }
        // A variable may have the name of an imported type.
        imported.retain(|&name, _| !self.scopes.is_declared_here(name));
        for (name, import) in imports.iter().filter(|(name, _)| used.contains(name) && imported.contains_key(name)) {
            self.scopes.declare(*name, BindingKind::Import);
            tables.add_import(import.clone());
        }
        match default {
            Some((name, position)) if imported.contains_key(&name) => exports.push((Name::DEFAULT, name, position)),
            Some((name, position)) if !self.is_type(name) => {
                let value = |parser: &mut Self| Ok(parser.implied_name(name, position));
                let statement = self.implied_declaration(DeclarationKind::Const, Name::DEFAULT, position, value)?;
                let filled = self.arena.alloc_slice_copy(body);
                filled[body.partition_point(|statement| statement.start < position) - 1].kind = statement;
                body = filled;
                self.export_local(Name::DEFAULT, Name::DEFAULT, position, tables)?;
            }
            _ => {}
        }
        for (exported, local, position) in exports {
            if let Some(&Import { request, ref import_name, .. }) = imported.get(&local).copied() {
                let export_name = self.claim_export_name(exported, position, tables)?;
                let import_name = import_name.clone();
                tables.add_reexport(IndirectExport { export_name, request, import_name, may_be_type: true, position });
            } else if self.erasure(local).is_none() {
                self.export_local(exported, local, position, tables)?;
            }
        }
        Ok(body)
    }
}
