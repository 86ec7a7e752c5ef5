//! Whether a version lies in one of npm's ranges.

/// `None` for what is not a plain range or release: tags, addresses, aliases, ranges with a hyphen, prereleases.
pub fn allows(range: &str, version: &str) -> Option<bool> {
    if range == version || range == "*" {
        return Some(true);
    }
    let version: [u64; 3] = numbers(version)?.try_into().ok()?;
    let mut is_allowed = false;
    for alternative in range.split("||") {
        let mut holds = true;
        for comparator in alternative.split_whitespace() {
            holds &= fits(comparator, version)?;
        }
        is_allowed |= holds;
    }
    Some(is_allowed)
}

/// The numbers before the first wildcard.
fn numbers(version: &str) -> Option<Vec<u64>> {
    let parts = version.trim_start_matches('v').split('.').take_while(|part| !matches!(*part, "x" | "X" | "*"));
    parts.map(|part| part.parse().ok()).collect::<Option<Vec<_>>>().filter(|numbers| numbers.len() <= 3)
}

fn fits(comparator: &str, version: [u64; 3]) -> Option<bool> {
    let rest = comparator.trim_start_matches(['^', '~', '<', '>', '=']);
    let given = numbers(rest)?;
    let order = version[..given.len()].cmp(&given);
    let agrees_in = |count: usize| version.iter().zip(&given).take(count).all(|(a, b)| a == b);
    Some(match &comparator[..comparator.len() - rest.len()] {
        "" | "=" => order.is_eq(),
        ">" => order.is_gt(),
        ">=" => order.is_ge(),
        "<" => order.is_lt(),
        "<=" => order.is_le(),
        "~" => order.is_ge() && agrees_in(2),
        "^" => order.is_ge() && agrees_in(1 + given.iter().take_while(|&&number| number == 0).count()),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::allows;

    #[test]
    fn ranges() {
        for range in ["1", "1.x", "^1.2.0", "~1.2", "~1", ">=1 <2", "<=1.2", "^0.1 || ^1.1", "1.2.3", "", "*"] {
            assert_eq!(allows(range, "1.2.3"), Some(true), "{range}");
        }
        for range in ["2", "^1.3.0", "~1.1.0", ">1.2", "<1.2.3", "1.2.4", "^0.1"] {
            assert_eq!(allows(range, "1.2.3"), Some(false), "{range}");
        }
        assert_eq!((allows("^0.1.0", "0.2.0"), allows("^0.0.1", "0.0.2")), (Some(false), Some(false)));
        for range in ["latest", "npm:other@1", "1 - 2", "^1.0.0-beta", "1.2.3.4", ">= 1"] {
            assert_eq!(allows(range, "1.2.3"), None, "{range}");
        }
    }
}
