//! Holds the public API to `public-api.txt`. After a deliberate change, run the test with `UPDATE_API=1`.
//!
//! The listing is read from the source: what `lib.rs` exports, the definitions, inherent methods and written trait
//! implementations of those names, and the types that convert.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use quote::{ToTokens, quote};
use syn::{Attribute, ImplItem, Item, TraitItem, Type, UseTree, Visibility};

fn items_under(path: &Path) -> Vec<Item> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| items_under(&entry.unwrap().path())).collect(),
        Err(_) if path.extension().is_some_and(|it| it == "rs") => {
            syn::parse_file(&fs::read_to_string(path).unwrap()).unwrap().items
        }
        Err(_) => Vec::new(),
    }
}

fn leaves(tree: &UseTree) -> Vec<String> {
    match tree {
        UseTree::Path(path) => leaves(&path.tree),
        UseTree::Group(group) => group.items.iter().flat_map(leaves).collect(),
        UseTree::Name(name) => vec![name.ident.to_string()],
        UseTree::Rename(_) | UseTree::Glob(_) => panic!("export each item under its own name"),
    }
}

fn is_public(visibility: &Visibility) -> bool {
    matches!(visibility, Visibility::Public(_))
}

/// One line, with the attributes that are part of the promise.
fn line(attributes: &[Attribute], tokens: impl ToTokens) -> String {
    let kept =
        attributes.iter().filter(|it| ["cfg", "derive", "non_exhaustive"].iter().any(|name| it.path().is_ident(name)));
    let mut text = quote!(#(#kept)* #tokens).to_string().replace("(mut self", "(self");
    for (loose, tight) in [
        (" ,", ","),
        (" :", ":"),
        (":: ", "::"),
        (" <", "<"),
        ("< ", "<"),
        (" >", ">"),
        (" (", "("),
        ("& ", "&"),
        ("# ", "#"),
    ] {
        text = text.replace(loose, tight);
    }
    text.replace(",)", ")")
}

fn describe(item: &Item, is_exported: &dyn Fn(&syn::Ident) -> bool) -> Vec<String> {
    let is_own = |of: &Type| matches!(of, Type::Path(it) if is_exported(&it.path.segments[0].ident));
    match item {
        Item::Struct(it) if is_public(&it.vis) && is_exported(&it.ident) => {
            let (name, generics) = (&it.ident, &it.generics);
            let fields =
                it.fields.iter().enumerate().filter(|(_, field)| is_public(&field.vis)).map(|(index, field)| {
                    let (own, of) = (field.ident.as_ref().map_or(index.to_string(), ToString::to_string), &field.ty);
                    format!("{name}: field {own}: {}", line(&[], of))
                });
            fields.chain([format!("{name}: {}", line(&it.attrs, quote!(struct #name #generics)))]).collect()
        }
        Item::Enum(it) if is_public(&it.vis) && is_exported(&it.ident) => {
            let name = &it.ident;
            let variants = it.variants.iter().map(|syn::Variant { ident, fields, .. }| {
                format!("{name}: {}", line(&[], quote!(variant #ident #fields)))
            });
            variants.chain([format!("{name}: {}", line(&it.attrs, quote!(enum #name)))]).collect()
        }
        Item::Type(it) if is_public(&it.vis) && is_exported(&it.ident) => {
            let (name, generics, of) = (&it.ident, &it.generics, &it.ty);
            vec![format!("{name}: {}", line(&it.attrs, quote!(type #name #generics = #of)))]
        }
        Item::Trait(it) if is_public(&it.vis) && is_exported(&it.ident) => {
            let (name, generics, colon, parents) = (&it.ident, &it.generics, &it.colon_token, &it.supertraits);
            let members = it.items.iter().filter_map(|member| match member {
                TraitItem::Fn(it)
                    if it.attrs.iter().any(|it| it.to_token_stream().to_string().ends_with("(hidden)]")) =>
                {
                    None
                }
                TraitItem::Fn(it) => Some(line(&it.attrs, &it.sig) + if it.default.is_some() { " { .. }" } else { "" }),
                TraitItem::Const(it) => Some(format!("const {}: {}", it.ident, line(&[], &it.ty))),
                _ => panic!("{name} has a kind of member that the listing does not know"),
            });
            members
                .chain([line(&it.attrs, quote!(trait #name #generics #colon #parents))])
                .map(|it| format!("{name}: {it}"))
                .collect()
        }
        Item::Impl(it) if is_own(&it.self_ty) => {
            let owner = line(&[], &it.self_ty);
            if let Some((_, path, _)) = &it.trait_ {
                return vec![format!("{owner}: impl {}", line(&[], path))];
            }
            let members = it.items.iter().filter_map(|member| match member {
                ImplItem::Fn(it) if is_public(&it.vis) => Some(line(&it.attrs, &it.sig)),
                ImplItem::Const(it) if is_public(&it.vis) => Some(format!("const {}: {}", it.ident, line(&[], &it.ty))),
                _ => None,
            });
            members.map(|member| format!("{owner}: {member}")).collect()
        }
        Item::Macro(it) => conversions(&it.mac).into_iter().collect(),
        _ => Vec::new(),
    }
}

/// The types that one of the crate's macros gives conversions to, if it is such a macro.
fn conversions(call: &syn::Macro) -> Option<String> {
    let (traits, end) = match call.path.get_ident()?.to_string().as_str() {
        "from_js" => ("FromJs", ", |"),
        "into_js" => ("IntoJs", ", |"),
        "handle" => ("FromJs, IntoJs and Deref", ","),
        "integers" if !call.tokens.to_string().contains("serialize") => ("FromJs and IntoJs", ","),
        _ => return None,
    };
    let is_documentation = |token: &dyn ToString| token.to_string() == "#" || token.to_string().starts_with("[doc");
    let tokens = call.tokens.clone().into_iter().skip_while(|token| is_documentation(token));
    let text = line(&[], quote!(#(#tokens)*));
    Some(format!("{traits}: for {}", text.split(end).next()?.trim_start_matches("[]").trim_start()))
}

#[test]
fn the_public_api_is_the_listed_one() {
    let root = PathBuf::from(env!("CARGO_MANIFEST_DIR"));
    let (mut names, mut lines) = (Vec::new(), BTreeSet::new());
    for item in items_under(&root.join("src/lib.rs")) {
        match item {
            Item::Use(export) if is_public(&export.vis) => {
                for name in leaves(&export.tree) {
                    lines.insert(format!("{name}: {}", line(&export.attrs, quote!(exported))));
                    names.push(name);
                }
            }
            Item::Mod(module) => assert!(!is_public(&module.vis), "the API is flat"),
            _ => {}
        }
    }
    let is_exported = |name: &syn::Ident| names.iter().any(|own| name == own);
    lines.extend(items_under(&root.join("src")).iter().flat_map(|item| describe(item, &is_exported)));
    let leak = lines.iter().find(|line| line.contains("vm::") || line.contains("surmise_"));
    assert_eq!(leak, None, "a type of an internal crate is exposed");

    let listing = root.join("public-api.txt");
    if std::env::var_os("UPDATE_API").is_some() {
        fs::write(&listing, lines.iter().map(|line| format!("{line}\n")).collect::<String>()).unwrap();
    }
    let listed: BTreeSet<_> = fs::read_to_string(listing).unwrap().lines().map(str::to_owned).collect();
    let (removed, added): (Vec<_>, Vec<_>) = (listed.difference(&lines).collect(), lines.difference(&listed).collect());
    assert!(removed.is_empty() && added.is_empty(), "removed: {removed:#?}\nadded: {added:#?}");
}
