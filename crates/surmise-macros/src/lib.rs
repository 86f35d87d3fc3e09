//! The `class` attribute. It writes the calls of `ClassBuilder` that one could write by hand, and nothing else.

#![forbid(unsafe_code)]

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Error, FnArg, ImplItem, ImplItemFn, ItemImpl, LitStr, Result, Type};

/// Documented in the `surmise` crate.
#[proc_macro_attribute]
pub fn class(options: proc_macro::TokenStream, item: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let mut block = syn::parse_macro_input!(item as ItemImpl);
    let class = implement(options.into(), &mut block).unwrap_or_else(Error::into_compile_error);
    quote!(#block #class).into()
}

fn implement(options: TokenStream, block: &mut ItemImpl) -> Result<TokenStream> {
    let functions = block.items.iter_mut().filter_map(|item| if let ImplItem::Fn(it) = item { Some(it) } else { None });
    // Every `js` attribute is removed before the first error is reported, so that it causes no further ones.
    let members: Vec<_> = functions.map(member).collect();
    let members = members.into_iter().collect::<Result<Vec<_>>>()?;
    let own_type = &block.self_ty;
    if block.trait_.is_some() || !block.generics.params.is_empty() {
        return Err(Error::new(own_type.span(), "a class is an inherent `impl` without generic parameters"));
    }
    let mut name = last_name(own_type);
    let parser = syn::meta::parser(|option| {
        if !option.path.is_ident("name") {
            return Err(option.error("expected `name = \"…\"`"));
        }
        name = Some(option.value()?.parse::<LitStr>()?.value());
        Ok(())
    });
    syn::parse::Parser::parse2(parser, options)?;
    let name = name.ok_or_else(|| Error::new(own_type.span(), "this type needs `name = \"…\"`"))?;
    Ok(quote! {
        impl ::surmise::Class for #own_type {
            const NAME: &'static str = #name;

            fn define(_class: &mut ::surmise::ClassBuilder) {
                #(#members)*
            }
        }
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Plain,
    Constructor,
    Getter,
    Setter,
    Skipped,
}

/// Reads and removes the `js` attributes.
fn take_options(function: &mut ImplItemFn) -> Result<(Role, Option<String>)> {
    let own: Vec<_> = function.attrs.extract_if(.., |attribute| attribute.path().is_ident("js")).collect();
    let (mut role, mut name) = (Role::Plain, None);
    let roles =
        [("constructor", Role::Constructor), ("get", Role::Getter), ("set", Role::Setter), ("skip", Role::Skipped)];
    for attribute in own {
        attribute.parse_nested_meta(|option| {
            match roles.iter().find(|(word, _)| option.path.is_ident(word)) {
                Some(_) if role != Role::Plain => return Err(option.error("a function has only one role")),
                Some(&(_, chosen)) => role = chosen,
                None if option.path.is_ident("name") => name = Some(option.value()?.parse::<LitStr>()?.value()),
                None => return Err(option.error("expected `constructor`, `get`, `set`, `skip` or `name = \"…\"`")),
            }
            Ok(())
        })?;
    }
    Ok((role, name))
}

/// The statement that registers `function`.
fn member(function: &mut ImplItemFn) -> Result<TokenStream> {
    let (role, name) = take_options(function)?;
    let signature = &function.sig;
    let refuse = |reason| Err(Error::new(signature.ident.span(), reason));
    let has_receiver = signature.receiver().is_some();
    match role {
        Role::Skipped => return Ok(TokenStream::new()),
        _ if signature.asyncness.is_some() => {
            return refuse("a member cannot be `async`: return `Promise::spawn(cx, …)`");
        }
        Role::Constructor if has_receiver => return refuse("a constructor takes no `self`"),
        Role::Getter | Role::Setter if !has_receiver => return refuse("an accessor takes `&self` or `&mut self`"),
        _ => {}
    }
    let own_name = signature.ident.unraw().to_string();
    let stem = own_name.strip_prefix("set_").filter(|_| role == Role::Setter).unwrap_or(&own_name);
    let (name, closure) = (name.unwrap_or_else(|| camel_case(stem)), closure(function)?);
    let conditions = function.attrs.iter().filter(|attribute| attribute.path().is_ident("cfg"));
    let span = signature.ident.span();
    let call = match role {
        Role::Constructor => quote_spanned!(span=> constructor(#closure)),
        Role::Getter => quote_spanned!(span=> getter(#name, #closure)),
        Role::Setter => quote_spanned!(span=> setter(#name, #closure)),
        _ if has_receiver => quote_spanned!(span=> method(#name, #closure)),
        _ => quote_spanned!(span=> static_method(#name, #closure)),
    };
    Ok(quote!(#(#conditions)* _class.#call;))
}

/// A host function that calls `function`. It converts the result at once, since that may borrow from `self`.
fn closure(function: &ImplItemFn) -> Result<TokenStream> {
    let (mut parameters, mut arguments) = (Vec::new(), Vec::new());
    for (index, input) in function.sig.inputs.iter().enumerate() {
        let FnArg::Typed(input) = input else { continue };
        let name = format_ident!("argument{index}");
        let borrowed = if let Type::Reference(reference) = &*input.ty { last_name(&reference.elem) } else { None };
        let (owned, argument) = match borrowed.as_deref() {
            Some("Context") => (None, quote!(cx)),
            Some("str") => (Some(quote!(::std::string::String)), quote!(&#name)),
            _ => (Some(input.ty.to_token_stream()), quote!(#name)),
        };
        parameters.extend(owned.map(|owned| quote!(#name: #owned)));
        arguments.push(argument);
    }
    let name = &function.sig.ident;
    let convert = |call: TokenStream| quote!({ let result = #call; ::surmise::IntoJs::into_js(result, cx) });
    let Some(receiver) = function.sig.receiver() else {
        let body = convert(quote!(Self::#name(#(#arguments),*)));
        return Ok(quote!(|cx: &mut ::surmise::Context, #(#parameters),*| #body));
    };
    let lend = match &*receiver.ty {
        Type::Reference(reference) if reference.mutability.is_some() => quote!(with_mut),
        Type::Reference(_) => quote!(with),
        _ => return Err(Error::new(receiver.span(), "the script keeps its object: take `&self` or `&mut self`")),
    };
    let body = convert(quote!(Self::#name(this, #(#arguments),*)));
    Ok(quote! {
        |cx: &mut ::surmise::Context, this: ::surmise::This<::surmise::Instance<Self>>, #(#parameters),*| {
            this.0.#lend(cx, |this, cx| #body).and_then(|result| result)
        }
    })
}

fn last_name(of: &Type) -> Option<String> {
    let Type::Path(path) = of else { return None };
    Some(path.path.segments.last()?.ident.unraw().to_string())
}

fn camel_case(name: &str) -> String {
    let mut words = name.split('_').filter(|word| !word.is_empty());
    let mut text = words.next().unwrap_or(name).to_owned();
    for mut characters in words.map(str::chars) {
        text.extend(characters.next().into_iter().flat_map(char::to_uppercase).chain(characters));
    }
    text
}
