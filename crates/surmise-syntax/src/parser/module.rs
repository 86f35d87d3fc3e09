//! The top level of a module: imports, exports and the tables made from them.

use foldhash::{HashMap, HashSet};

use super::{Parsed, Parser, fail};
use crate::ast::{DeclarationKind, Pattern, PatternKind, Stmt, StmtKind};
use crate::lexer::{Tok, Token};
use crate::scope::{Access, Origin};
use crate::{
    BindingKind, Error, Import, IndirectExport, LocalExport, Location, ModuleInfo, ModuleRequest, Name, Names, RefId,
    Scopes, Text,
};

/// A module's tables, before its exports are matched with bindings.
#[derive(Default)]
pub(super) struct ModuleTables {
    info: ModuleInfo,
    request_indices: HashMap<(Name, Vec<(Text, Text)>), u32>,
    exported_names: HashSet<Name>,
    /// The export name, the local it refers to, and the offset of that.
    exports: Vec<(Text, RefId, u32)>,
}

impl ModuleTables {
    pub fn finish(self, scopes: &Scopes, names: &Names) -> Result<ModuleInfo, Error> {
        let mut info = self.info;
        for (export_name, local, position) in self.exports {
            match scopes[local].location {
                Location::Slot(slot) => info.local_exports.push(LocalExport { export_name, slot: slot.index }),
                Location::Import { index, .. } => {
                    let Import { request, import_name, .. } = info.imports[index as usize].clone();
                    info.indirect_exports.push(IndirectExport { export_name, request, import_name, position });
                }
                Location::Register(_) | Location::Global => {
                    let message = format!("Export '{}' is not defined in module", names.text(scopes[local].name));
                    return Err(Error::syntax(message, position));
                }
            }
        }
        Ok(info)
    }
}

impl<'a> Parser<'a, '_> {
    pub(super) fn module_body(&mut self, tables: &mut ModuleTables) -> Parsed<&'a [Stmt<'a>]> {
        let mut body = self.list();
        while !self.at(Tok::End) {
            let start = self.start();
            if self.at(Tok::Import) && !matches!(self.lexer.peek(1).kind, Tok::OpenParen | Tok::Dot) {
                self.import_declaration(tables)?;
            } else if self.eat(Tok::Export) {
                body.push(Stmt { kind: self.export_declaration(tables)?, start });
            } else {
                body.push(self.statement_list_item()?);
            }
        }
        tables.info.has_top_level_await = self.saw_await;
        Ok(body.into_bump_slice())
    }

    fn text(&self, name: Name) -> Text {
        self.lexer.names.text(name).clone()
    }

    /// Parses a word or a string, and gives its token with the name filled in.
    fn export_name(&mut self) -> Parsed<Token> {
        let token = *self.token();
        let name = if token.kind == Tok::String { self.string_literal() } else { self.word() }?;
        if std::str::from_utf8(self.lexer.names.bytes(name)).is_err() {
            return fail(token.start, "Invalid module export name: contains unpaired surrogate");
        }
        Ok(Token { name, ..token })
    }

    /// Parses a specifier, its attributes and the semicolon, and gives the index of the request.
    fn request(&mut self, tables: &mut ModuleTables) -> Parsed<u32> {
        let position = self.start();
        let specifier = self.string_literal()?;
        let (mut attributes, mut keys) = (Vec::new(), HashSet::default());
        if self.eat(Tok::With) {
            self.expect(Tok::OpenBrace)?;
            while !self.eat(Tok::CloseBrace) {
                let position = self.start();
                let key = if self.at(Tok::String) { self.string_literal() } else { self.word() }?;
                if !keys.insert(key) {
                    return fail(position, format!("Import attributes has duplicate key '{}'", self.text(key)));
                }
                self.expect(Tok::Colon)?;
                let value = self.string_literal()?;
                attributes.push((self.text(key), self.text(value)));
                self.separator(Tok::CloseBrace)?;
            }
        }
        self.semicolon()?;
        attributes.sort_by_cached_key(|(key, _)| key.to_utf16());
        let requests = &mut tables.info.requests;
        Ok(*tables.request_indices.entry((specifier, attributes.clone())).or_insert_with(|| {
            requests.push(ModuleRequest { specifier: self.text(specifier), attributes, position });
            requests.len() as u32 - 1
        }))
    }

    fn import_declaration(&mut self, tables: &mut ModuleTables) -> Parsed<()> {
        self.advance();
        let first = tables.info.imports.len();
        if !self.at(Tok::String) {
            self.import_clause(tables)?;
            self.expect_word(Name::FROM)?;
        }
        let request = self.request(tables)?;
        tables.info.imports[first..].iter_mut().for_each(|import| import.request = request);
        Ok(())
    }

    fn import_clause(&mut self, tables: &mut ModuleTables) -> Parsed<()> {
        if self.at(Tok::Identifier) {
            self.import_binding(Some(Name::DEFAULT), self.start(), tables)?;
            if !self.eat(Tok::Comma) {
                return Ok(());
            }
        }
        let position = self.start();
        if self.eat(Tok::STAR) {
            self.expect_word(Name::AS)?;
            return self.import_binding(None, position, tables);
        }
        self.expect(Tok::OpenBrace)?;
        while !self.eat(Tok::CloseBrace) {
            let cursor = self.lexer.cursor();
            let imported = self.export_name()?;
            if !self.eat_word(Name::AS) {
                self.lexer.restore(cursor);
            }
            self.import_binding(Some(imported.name), imported.start, tables)?;
            self.separator(Tok::CloseBrace)?;
        }
        Ok(())
    }

    /// Imports are numbered in the order of their bindings.
    fn import_binding(&mut self, imported: Option<Name>, position: u32, tables: &mut ModuleTables) -> Parsed<()> {
        let start = self.start();
        let name = self.binding_identifier()?;
        let declared = self.scopes.declare_lexical(name, BindingKind::Import, Origin::Ordinary);
        self.check_declared(declared, name, start)?;
        let import_name = imported.map(|name| self.text(name));
        tables.info.imports.push(Import { request: 0, import_name, local_name: self.text(name), position });
        Ok(())
    }

    fn claim_export_name(&self, name: Name, position: u32, tables: &mut ModuleTables) -> Parsed<Text> {
        if !tables.exported_names.insert(name) {
            return fail(position, format!("Duplicate export of '{}'", self.text(name)));
        }
        Ok(self.text(name))
    }

    fn export_local(&mut self, exported: Name, local: Name, position: u32, tables: &mut ModuleTables) -> Parsed<()> {
        let export_name = self.claim_export_name(exported, position, tables)?;
        tables.exports.push((export_name, self.scopes.reference(local, position, Access::Export), position));
        Ok(())
    }

    /// Parses what follows `export`.
    fn export_declaration(&mut self, tables: &mut ModuleTables) -> Parsed<StmtKind<'a>> {
        let position = self.start();
        if self.eat(Tok::STAR) {
            self.export_star(position, tables)?;
            return Ok(StmtKind::Empty);
        }
        if self.eat(Tok::OpenBrace) {
            self.export_list(tables)?;
            return Ok(StmtKind::Empty);
        }
        let is_default = self.eat(Tok::Default);
        let (statement, local) = if self.at(Tok::Function) || self.at_async_function() {
            self.function_declaration(is_default)?
        } else if self.at(Tok::Class) {
            self.class_declaration(is_default)?
        } else if is_default {
            let statement =
                self.implied_declaration(DeclarationKind::Const, Name::DEFAULT, position, Self::assignment)?;
            self.semicolon()?;
            (statement, Name::DEFAULT)
        } else {
            return self.export_variables(tables);
        };
        self.export_local(if is_default { Name::DEFAULT } else { local }, local, position, tables)?;
        Ok(statement)
    }

    fn export_variables(&mut self, tables: &mut ModuleTables) -> Parsed<StmtKind<'a>> {
        use DeclarationKind::{Const, Let, Var};
        let Some(kind @ (Var | Let | Const)) = self.at_declaration(false) else { return self.unexpected() };
        let declaration = self.declaration(kind, false)?;
        self.semicolon()?;
        let mut patterns: Vec<&Pattern<'_>> = declaration.declarators.iter().rev().map(|it| it.target).collect();
        while let Some(pattern) = patterns.pop() {
            match pattern.kind {
                PatternKind::Identifier(reference) => {
                    let name = self.scopes.name_of(reference);
                    self.export_local(name, name, pattern.start, tables)?;
                }
                PatternKind::Array { elements, rest } => {
                    patterns.extend(elements.iter().flatten().map(|element| element.target).chain(rest).rev());
                }
                PatternKind::Object { properties, rest } => {
                    patterns.extend(properties.iter().map(|(_, element)| element.target).chain(rest).rev());
                }
                PatternKind::Member(_) | PatternKind::Call(_) => {}
            }
        }
        Ok(StmtKind::Declaration(declaration))
    }

    fn export_star(&mut self, position: u32, tables: &mut ModuleTables) -> Parsed<()> {
        let exported = if self.eat_word(Name::AS) { Some(self.export_name()?) } else { None };
        self.expect_word(Name::FROM)?;
        let request = self.request(tables)?;
        match exported {
            Some(exported) => {
                let export_name = self.claim_export_name(exported.name, exported.start, tables)?;
                tables.info.indirect_exports.push(IndirectExport { export_name, request, import_name: None, position });
            }
            None => tables.info.star_exports.push(request),
        }
        Ok(())
    }

    fn export_list(&mut self, tables: &mut ModuleTables) -> Parsed<()> {
        let mut entries = Vec::new();
        while !self.eat(Tok::CloseBrace) {
            let local = self.export_name()?;
            entries.push((local, if self.eat_word(Name::AS) { self.export_name()?.name } else { local.name }));
            self.separator(Tok::CloseBrace)?;
        }
        let request = if self.eat_word(Name::FROM) {
            Some(self.request(tables)?)
        } else {
            self.semicolon()?;
            None
        };
        for (Token { kind, name, start: position, .. }, exported) in entries {
            match (request, kind) {
                (Some(request), _) => {
                    let export_name = self.claim_export_name(exported, position, tables)?;
                    let import_name = Some(self.text(name));
                    tables.info.indirect_exports.push(IndirectExport { export_name, request, import_name, position });
                }
                (None, Tok::Identifier) => self.export_local(exported, name, position, tables)?,
                (None, Tok::String) => return fail(position, "Invalid module export name without 'from' clause"),
                (None, _) => return fail(position, "Unexpected reserved word"),
            }
        }
        Ok(())
    }
}
