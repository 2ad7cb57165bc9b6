//! Which names other XML tools take. Our own reader takes any letters and digits.

/// Whether every XML Schema 1.0 validator takes `name` for that of an element or attribute.
///
/// They go by the letters of Unicode 2, and one bad name spoils a whole schema. So this knows the
/// common alphabets, and says no to the rest.
pub(crate) fn is_plain_name(name: &str) -> bool {
    let is_part = |it: char| is_start(it) || matches!(it, '0'..='9' | '-' | '.' | 'ー' | '々');
    name.starts_with(is_start) && name.chars().all(is_part) && name != "xmlns"
}

fn is_start(character: char) -> bool {
    let is_latin = matches!(character,
        'A'..='Z' | '_' | 'a'..='z' | 'À'..='Ö' | 'Ø'..='ö' | 'ø'..='ı' | 'Ĵ'..='ľ' | 'Ł'..='ň' | 'Ŋ'..='ž');
    let is_greek = matches!(character, '\u{391}'..='\u{3a1}' | '\u{3a3}'..='\u{3ce}');
    let is_cyrillic =
        matches!(character, '\u{401}'..='\u{40c}' | '\u{40e}'..='\u{44f}' | '\u{451}'..='\u{45c}');
    let is_east_asian = matches!(character,
        '\u{3041}'..='\u{3094}' | '\u{30a1}'..='\u{30fa}' | '\u{4e00}'..='\u{9fa5}' | '\u{ac00}'..='\u{d7a3}');
    is_latin || is_greek || is_cyrillic || is_east_asian
}
