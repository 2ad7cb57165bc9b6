//! Text to tokens.

use std::ops::Range;

use super::error::Mistake;
use crate::engine::Value;

#[derive(Clone, Debug)]
pub(super) enum Token<'a> {
    Literal(Value),
    Name(&'a str),
    /// `.name` or `.0`, right after a name or a closing bracket.
    Field(&'a str),
    Symbol(&'static str),
    End,
}

/// The longest symbol that `rest` begins with.
fn symbol(rest: &str) -> Option<&'static str> {
    macro_rules! among {
        ($text:expr, $($symbol:literal)*) => {
            match $text { $(Some($symbol) => Some($symbol),)* _ => None }
        };
    }
    among!(rest.get(..2), ":=" "+=" "-=" "*=" "/=" "==" "!=" "<=" ">=" "&&" "||" ".." "<<" ">>").or_else(
        || among!(rest.get(..1), "=" "<" ">" "+" "-" "*" "/" "%" "&" "|" "^" "~" "!" "?" ":" ";" "," "(" ")" "[" "]"),
    )
}

/// The tokens of `text` with their spans. The last is [`Token::End`].
pub(super) fn tokens(text: &str) -> Result<Vec<(Token<'_>, Range<usize>)>, Mistake> {
    let mut tokens: Vec<(Token, Range<usize>)> = Vec::with_capacity(text.len() / 3 + 2);
    let mut start = skip_blanks(text, 0)?;
    while start < text.len() {
        let follows_place = tokens.last().is_some_and(|(token, span)| {
            span.end == start
                && matches!(token, Token::Name(_) | Token::Field(_) | Token::Symbol("]" | ")"))
        });
        let (token, length) = token(&text[start..], follows_place)
            .map_err(|(length, message)| Mistake::new(start..start + length, message))?;
        tokens.push((token, start..start + length));
        start = skip_blanks(text, start + length)?;
    }
    let end = text.trim_end().len();
    tokens.push((Token::End, end..end));
    Ok(tokens)
}

/// The position after any spaces and comments at `position`.
#[inline]
fn skip_blanks(text: &str, mut position: usize) -> Result<usize, Mistake> {
    // Most tokens follow one space or none.
    position += usize::from(text.as_bytes().get(position) == Some(&b' '));
    if text.as_bytes().get(position).is_none_or(|next| next.is_ascii_graphic() && *next != b'/') {
        return Ok(position);
    }
    loop {
        let rest = text[position..].trim_start();
        position = text.len() - rest.len();
        if rest.starts_with("//") {
            position += rest.find('\n').unwrap_or(rest.len());
        } else if let Some(comment) = rest.strip_prefix("/*") {
            let unclosed = || Mistake::new(position..position + 2, "this comment is never closed");
            position += comment.find("*/").ok_or_else(unclosed)? + "/**/".len();
        } else {
            return Ok(position);
        }
    }
}

/// A token and its length, or the length and the cause of a mistake.
type Lexed<'a> = Result<(Token<'a>, usize), (usize, String)>;

fn is_name_part(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// The end of the part of a name that begins at `from`.
fn name_end(text: &str, from: usize) -> usize {
    let plain = text.as_bytes()[from..]
        .iter()
        .take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_');
    let from = from + plain.count();
    if text.as_bytes().get(from).is_none_or(u8::is_ascii) {
        return from;
    }
    text[from..]
        .find(|character| !is_name_part(character))
        .map_or(text.len(), |length| from + length)
}

fn token(rest: &str, follows_place: bool) -> Lexed<'_> {
    let mut characters = rest.chars();
    let (first, second) = (characters.next().unwrap_or(' '), characters.next().unwrap_or(' '));
    match first {
        '.' if follows_place && is_name_part(second) => {
            let end = name_end(rest, 1);
            Ok((Token::Field(&rest[1..end]), end))
        }
        '0'..='9' => number(rest),
        '.' if second.is_ascii_digit() => number(rest),
        '\'' | '"' => match rest[1..].split_once(first) {
            Some((text, _)) => Ok((Token::Literal(text.into()), text.len() + 2)),
            None => Err((rest.len(), format!("this text has no closing {first}"))),
        },
        _ if first == '@' || first == '_' || first.is_alphabetic() => {
            let name = &rest[..name_end(rest, first.len_utf8())];
            match name {
                "@" => Err((1, "expected a name after `@`".into())),
                "true" | "false" => Ok((Token::Literal(Value::Bool(name == "true")), name.len())),
                _ => Ok((Token::Name(name), name.len())),
            }
        }
        '{' => {
            let length = rest.find('}').map_or(1, |end| end + 1);
            Err((length, "a script names an entry without braces".into()))
        }
        _ => match symbol(rest) {
            Some(symbol) => Ok((Token::Symbol(symbol), symbol.len())),
            None => Err((first.len_utf8(), format!("unexpected character {first:?}"))),
        },
    }
}

fn number(rest: &str) -> Lexed<'_> {
    // Take all that looks like part of a number, so that `12abc` and `1.2.3` are one mistake.
    let is_hex = rest.starts_with("0x") || rest.starts_with("0X");
    let bytes = rest.as_bytes();
    let mut end = 0;
    loop {
        end = name_end(rest, end);
        let continues = match bytes.get(end) {
            Some(b'.') => !rest[end..].starts_with(".."),
            Some(b'+' | b'-') => !is_hex && rest[..end].ends_with(['e', 'E']),
            _ => false,
        };
        if !continues {
            break;
        }
        end += 1;
    }
    let text = &rest[..end];
    let value = if is_hex {
        u64::from_str_radix(&text[2..], 16).ok().map(Value::from)
    } else if text.bytes().all(|byte| byte.is_ascii_digit()) {
        text.parse::<u64>().ok().map(Value::from)
    } else {
        text.parse().ok().filter(|_| !text.ends_with('.')).map(Value::Real)
    };
    value
        .map(|value| (Token::Literal(value), end))
        .ok_or_else(|| (end, format!("`{text}` is not a number")))
}
