//! What Kubernetes names say: whose pod this is, and which names are meant to be the same.

/// Generated names use no vowels, so that they spell no words.
fn is_generated(part: &str) -> bool {
    is_alphanumeric(part) && !part.contains(['a', 'e', 'i', 'o', 'u', 'y'])
}

fn is_alphanumeric(part: &str) -> bool {
    !part.is_empty() && part.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit())
}

pub fn is_number(part: &str) -> bool {
    !part.is_empty() && part.bytes().all(|b| b.is_ascii_digit())
}

/// A digit before a letter, which `web01` lacks and `a1b2c` has.
fn is_jumbled(part: &str) -> bool {
    is_alphanumeric(part)
        && part
            .trim_end_matches(|c: char| c.is_ascii_digit())
            .contains(|c: char| c.is_ascii_digit())
}

/// A pod template's hash, or the time at which a CronJob made a Job.
fn is_hash(part: &str) -> bool {
    (6..=10).contains(&part.len()) && (is_generated(part) || part.len() >= 8 && is_jumbled(part))
}

/// The Deployment behind a name of the form `NAME-HASH-SUFFIX`.
pub fn deployment_of(pod: &str) -> Option<&str> {
    let (set, suffix) = pod.rsplit_once('-')?;
    let (name, hash) = set.rsplit_once('-')?;
    // A controller that fails to make a pod reports its name without the suffix.
    let suffix_fits = suffix.is_empty() || suffix.len() == 5 && is_alphanumeric(suffix);
    (suffix_fits && is_hash(hash) && !name.is_empty()).then_some(name)
}

/// The workload that a pod's name points to. A bare pod is its own workload.
pub fn workload_of_pod(pod: &str) -> &str {
    if let Some(deployment) = deployment_of(pod) {
        return deployment;
    }
    match pod.rsplit_once('-') {
        Some((name, suffix)) if is_pod_suffix(suffix, pod) && !name.is_empty() => name,
        _ => pod,
    }
}

fn is_pod_suffix(suffix: &str, pod: &str) -> bool {
    /// A longer name is cut, which runs the hash and the suffix together.
    const LONGEST_NAME: usize = 63;
    let ordinal = suffix.len() <= 3 && is_number(suffix);
    let random = suffix.len() == 5 && (is_generated(suffix) || is_jumbled(suffix));
    suffix.is_empty() || ordinal || random || pod.len() == LONGEST_NAME && is_generated(suffix)
}

/// The Deployment of a ReplicaSet, or the CronJob of a Job.
pub fn workload_of_set(set: &str) -> &str {
    set.rsplit_once('-').filter(|(_, hash)| is_hash(hash)).map_or(set, |(name, _)| name)
}

/// The StatefulSet behind a claim named `TEMPLATE-NAME-ORDINAL`, if the template has a usual name.
pub fn stateful_set_of_claim(claim: &str) -> Option<&str> {
    let (rest, _) = claim.rsplit_once('-').filter(|(_, ordinal)| is_number(ordinal))?;
    let templates = ["data-", "datadir-", "storage-", "volume-", "persistence-"];
    templates.iter().find_map(|template| rest.split_once(template)).map(|(_, name)| name)
}

/// Whether a word can be the name of a Kubernetes object.
pub fn is_name(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_alphanumeric())
        && word.bytes().all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.'))
}

/// The names in a text, split at every character that a host name cannot hold.
pub fn names_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-').filter(|word| !word.is_empty())
}

/// Whether a text holds a name, and not merely a longer name that contains it.
pub fn mentions(text: &str, name: &str) -> bool {
    !name.is_empty() && text.contains(name) && names_in(text).any(|word| word == name)
}

/// A name without its case and punctuation: `CART_SERVICE` and `cart-service` give the same.
pub fn squash(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}

/// Whether one name could be the other with a slip of the hand, or with a word added.
pub fn resembles(one: &str, other: &str) -> bool {
    /// Shorter names are within a slip of too many others.
    const SHORTEST: usize = 5;
    let extends = |long: &str, short: &str| {
        long.strip_prefix(short).is_some_and(|rest| rest.starts_with(['-', '_']))
    };
    if extends(one, other) || extends(other, one) {
        return true;
    }
    let (one, other) = (squash(one), squash(other));
    let shorter = one.len().min(other.len());
    shorter > 0 && one == other || shorter >= SHORTEST && strsim::osa_distance(&one, &other) == 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_controller_is_found_from_its_pods_name() {
        for (pod, workload) in [
            ("cart-7d9f8b6c5d-x2k9q", "cart"),
            ("kube-dns-2425271678-0h3qv", "kube-dns"),
            ("api-v2-d68dfc56-", "api-v2"),
            ("orders-db-0", "orders-db"),
            ("calico-node-8zx7k", "calico-node"),
            ("backup-28391040-wz5lm", "backup"),
            ("my-nginx", "my-nginx"),
            ("shop-web01", "shop-web01"),
            ("cert-manager-webhook-b8z4t", "cert-manager-webhook"),
        ] {
            assert_eq!(workload_of_pod(pod), workload);
        }
    }

    #[test]
    fn a_slip_or_an_added_word_resembles_but_another_name_does_not() {
        assert!(resembles("catalog", "catalgo"));
        assert!(resembles("catalog-old", "catalog"));
        assert!(resembles("cart_api", "cartapi"));
        assert!(!resembles("cart", "card"));
        assert!(!resembles("shipping", "shopping-assistant"));
    }
}
