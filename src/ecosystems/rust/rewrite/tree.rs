//! Parsing with `syn`, and the positions of what it finds.

use std::ops::Range;

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::punctuated::Punctuated;
use syn::{Attribute, Meta, Token};

use crate::scan::syntax::ParseFailure;

/// Positions hold only within `read`.
pub fn with_tree<T>(text: &str, read: impl FnOnce(&syn::File, TokenStream) -> T) -> Result<T, ParseFailure> {
    let is_script = text.starts_with("#!") && !text[2..].trim_start().starts_with('[');
    let code = if is_script { format!("//{}", &text[2..]) } else { text.into() };
    let parsed = code.parse::<TokenStream>().map_err(syn::Error::from);
    let result = match parsed.and_then(|tokens| Ok((syn::parse2(tokens.clone())?, tokens))) {
        Ok((file, tokens)) => Ok(read(&file, tokens)),
        Err(error) => Err(ParseFailure::Syntax { message: error.to_string(), offset: bytes(error.span()).start }),
    };
    // The thread would otherwise keep every text that it has parsed.
    proc_macro2::extra::invalidate_current_thread_spans();
    result
}

pub fn bytes(span: Span) -> Range<u32> {
    let range = span.byte_range();
    range.start as u32..range.end as u32
}

/// Where a statement or an expression lies.
pub struct Extent {
    /// Where its attributes start, or else it does.
    pub outer_start: u32,
    /// Without its attributes.
    pub range: Range<u32>,
    /// Its `#[cfg]` attributes, on one line.
    pub conditions: String,
}

impl Extent {
    pub fn of(node: &impl ToTokens) -> Self {
        let tokens: Vec<_> = node.to_token_stream().into_iter().collect();
        let (mut code, mut conditions) = (&tokens[..], String::new());
        while let [TokenTree::Punct(sign), TokenTree::Group(attribute), rest @ ..] = code
            && sign.as_char() == '#'
            && attribute.delimiter() == Delimiter::Bracket
        {
            if matches!(attribute.stream().into_iter().next(), Some(TokenTree::Ident(name)) if name == "cfg") {
                conditions += &format!("#{attribute} ");
            }
            code = rest;
        }
        let start = |tokens: &[TokenTree]| tokens.first().map_or(0, |token| bytes(token.span()).start);
        let end = code.last().map_or(0, |token| bytes(token.span()).end);
        Self { outer_start: start(&tokens), range: start(code)..end, conditions }
    }
}

pub fn range_of(node: &impl ToTokens) -> Range<u32> {
    Extent::of(node).range
}

/// Whether an item is a test, or exists only for tests.
pub fn is_for_tests(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| match attribute.path().segments.last() {
        Some(last) if last.ident == "cfg" => attribute.parse_args().is_ok_and(|condition| needs_test(&condition)),
        Some(last) => ["test", "bench", "rstest", "test_case", "quickcheck"].iter().any(|name| last.ident == name),
        None => false,
    })
}

fn needs_test(condition: &Meta) -> bool {
    match condition {
        Meta::Path(name) => name.is_ident("test"),
        Meta::List(list) if list.path.is_ident("all") => list
            .parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)
            .is_ok_and(|parts| parts.iter().any(needs_test)),
        _ => false,
    }
}

/// The methods of a `Visit` that pass each function with a body, unless it is for tests, to its method `function`.
/// For a free function, that is up to its `visit_item`.
macro_rules! visit_functions {
    () => {
        fn visit_item_fn(&mut self, function: &syn::ItemFn) {
            self.function(&function.sig, &function.block);
        }

        fn visit_impl_item_fn(&mut self, function: &syn::ImplItemFn) {
            if !is_for_tests(&function.attrs) {
                self.function(&function.sig, &function.block);
            }
        }

        fn visit_trait_item_fn(&mut self, function: &syn::TraitItemFn) {
            if let Some(body) = function.default.as_ref().filter(|_| !is_for_tests(&function.attrs)) {
                self.function(&function.sig, body);
            }
        }
    };
}
pub(super) use visit_functions;

/// The attributes of the kinds of item that can hold code.
pub fn attributes_of(item: &syn::Item) -> &[Attribute] {
    match item {
        syn::Item::Const(item) => &item.attrs,
        syn::Item::Fn(item) => &item.attrs,
        syn::Item::Impl(item) => &item.attrs,
        syn::Item::Mod(item) => &item.attrs,
        syn::Item::Static(item) => &item.attrs,
        syn::Item::Trait(item) => &item.attrs,
        _ => &[],
    }
}

/// The comments, which are what lies between tokens. One of several lines counts as several.
pub fn comments(text: &str, tokens: TokenStream) -> Vec<Range<u32>> {
    let (mut taken, mut streams) = (Vec::new(), vec![tokens]);
    while let Some(stream) = streams.pop() {
        for token in stream {
            if let TokenTree::Group(group) = &token {
                taken.extend([bytes(group.span_open()), bytes(group.span_close())]);
                streams.push(group.stream());
            } else {
                taken.push(bytes(token.span()));
            }
        }
    }
    taken.push(text.len() as u32..text.len() as u32);
    taken.sort_by_key(|range| range.start);
    let (mut comments, mut at) = (Vec::new(), 0);
    for token in taken {
        for line in text.get(at as usize..token.start as usize).unwrap_or_default().split_inclusive('\n') {
            let start = at + (line.len() - line.trim_start().len()) as u32;
            if !line.trim().is_empty() {
                comments.push(start..start + line.trim().len() as u32);
            }
            at += line.len() as u32;
        }
        at = at.max(token.end);
    }
    comments
}
