//! Whether a version meets a specifier, in the standard's form or in Poetry's.

/// `None` unless both consist of plain release numbers.
pub fn allows(specifier: &str, version: &str) -> Option<bool> {
    let version = numbers(version)?;
    let mut holds = true;
    for clause in specifier.split(',').map(str::trim).filter(|clause| !matches!(*clause, "" | "*")) {
        holds &= meets(clause, &version)?;
    }
    Some(holds)
}

fn numbers(version: &str) -> Option<Vec<u64>> {
    version.trim().split('.').map(|part| part.parse().ok()).collect()
}

fn meets(clause: &str, version: &[u64]) -> Option<bool> {
    let rest = clause.trim_start_matches(['^', '~', '<', '>', '=', '!']);
    let given = numbers(rest.strip_suffix(".*").unwrap_or(rest))?;
    let padded =
        |numbers: &[u64], count| (0..count).map(|at| numbers.get(at).copied().unwrap_or(0)).collect::<Vec<_>>();
    let compare = |count: usize| padded(version, count).cmp(&padded(&given, count));
    let order = compare(if rest.ends_with(".*") { given.len() } else { given.len().max(version.len()) });
    let is_compatible = |count: usize| order.is_ge() && compare(count.min(given.len())).is_eq();
    Some(match &clause[..clause.len() - rest.len()] {
        "" | "==" => order.is_eq(),
        "!=" => order.is_ne(),
        ">" => order.is_gt(),
        ">=" => order.is_ge(),
        "<" => order.is_lt(),
        "<=" => order.is_le(),
        "~=" => is_compatible(given.len() - 1),
        "~" => is_compatible(2),
        "^" => is_compatible(1 + given.iter().take_while(|&&number| number == 0).count()),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::allows;

    #[test]
    fn specifiers() {
        for specifier in ["", "*", ">=2, <3", "==2.8.*", "~=2.7", "^2.1", "~2.8", "2.8.2", "!=2.8", "==2.8.2.0"] {
            assert_eq!(allows(specifier, "2.8.2"), Some(true), "{specifier}");
        }
        for specifier in [">=2.9", "==2.8", "~=2.7.0", "^1.1", "~2.7", "<=2.8", "!=2.*"] {
            assert_eq!(allows(specifier, "2.8.2"), Some(false), "{specifier}");
        }
        assert_eq!((allows(">=2.0rc1", "2.8"), allows(">=2", "2.9.0.post0")), (None, None));
    }
}
