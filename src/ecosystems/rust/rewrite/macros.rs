//! The functions in the rules and arguments of macros. No syntax tree goes that far, so they are told by their tokens.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

use super::places::Body;
use super::tree::bytes;

/// Adds the bodies in which a probe can stand.
pub fn find_bodies(tokens: TokenStream, bodies: &mut Vec<Body>) {
    // What has been read since the last item ended.
    let (mut has_fn, mut is_constant) = (false, false);
    for token in tokens {
        match token {
            TokenTree::Ident(word) if word == "fn" => has_fn = true,
            TokenTree::Punct(sign) if sign.as_char() == ';' => (has_fn, is_constant) = (false, false),
            TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
                if has_fn && !is_constant && !starts_with_attribute(&group) {
                    let (entry, end) = (bytes(group.span_open()).end, bytes(group.span_close()).end);
                    bodies.push(Body { entry, end, is_in_macro: true });
                }
                (has_fn, is_constant) = (false, false);
                find_bodies(group.stream(), bodies);
            }
            TokenTree::Group(group) => {
                // As in `$(const)? fn`.
                is_constant |= !has_fn && group.stream().into_iter().any(|token| is_const(&token));
                find_bodies(group.stream(), bodies);
            }
            other => is_constant |= !has_fn && is_const(&other),
        }
    }
}

fn is_const(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Ident(word) if word == "const")
}

/// Nothing may stand before an inner attribute.
fn starts_with_attribute(body: &Group) -> bool {
    let signs = body.stream().into_iter().take(2).map(|token| match token {
        TokenTree::Punct(sign) => sign.as_char(),
        _ => ' ',
    });
    signs.eq(['#', '!'])
}
